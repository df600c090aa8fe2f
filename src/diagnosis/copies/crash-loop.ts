import prettyMs from 'pretty-ms';
import type { Diagnosis } from '../../core/diagnosis.ts';
import { withoutRestart } from '../verdict.ts';

const MIN_CRASHES = 3;
/** Crashes further apart than this are separate troubles. */
const MAX_GAP_MS = 300_000;
/** It is over once the server has lasted this many times as long as it did between crashes, and a minute at least. */
const OUTLASTED = { times: 3, atLeastMs: 60_000 };

export interface Crash {
  /** Milliseconds since 1970. */
  time: number;
  diagnosis: Diagnosis;
}

/** One steady verdict on a server that keeps crashing, from its crashes while serving, oldest first. */
export function crashLoop(crashes: readonly Crash[], now: number): Diagnosis | undefined {
  const gaps = crashes.map(({ time }, index) => time - (crashes[index - 1]?.time ?? Number.NEGATIVE_INFINITY));
  const start = gaps.findLastIndex((gap) => gap > MAX_GAP_MS);
  const [first, last, times] = [crashes[start], crashes.at(-1), crashes.length - start];
  if (!first || !last || times < MIN_CRASHES) return undefined;
  const longestGap = Math.max(...gaps.slice(start + 1).slice(-MIN_CRASHES));
  if (now - last.time > Math.max(OUTLASTED.atLeastMs, OUTLASTED.times * longestGap)) return undefined;
  const every = prettyMs(Math.max(1000, (last.time - first.time) / (times - 1)), { secondsDecimalDigits: 0 });
  const { summary, fix } = last.diagnosis;
  return {
    ...last.diagnosis,
    summary: `It keeps dropping: ${times} times, about every ${every}. ${summary}`,
    fix: `Restarts are not curing it. ${withoutRestart(fix)}`.trim(),
  };
}
