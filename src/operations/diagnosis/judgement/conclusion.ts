import prettyMs from 'pretty-ms';
import { HOUR_MS } from '../../../core/clock.ts';
import type { Diagnosis } from '../../../core/diagnosis.ts';
import type { Crash } from '../../../diagnosis/copies/crash-loop.ts';
import type { CopyFault } from '../../../diagnosis/copies/unsupervised.ts';
import { withSummary } from '../../../diagnosis/verdict.ts';

/** `idle relay` is one whose server was not started for the question. */
export type EvidenceSource = CopyFault['source'] | 'idle relay' | 'preflight' | 'probe';

/**
 * `recovered`: it works now, and the cause is that of a recent drop. `unproven`: it runs and no fault is certain, but
 * we have not seen it work. `unchecked`: it could not be tried, or the caller's window does not run it.
 */
export type Condition = 'working' | 'recovered' | 'unproven' | 'broken' | 'unchecked';

export interface Conclusion {
  condition: Condition;
  diagnosis: Diagnosis;
  /** Whose word decided. */
  source: EvidenceSource | null;
  /** A new connection is all that it needs. */
  needsReconnect?: boolean;
}

/** How long a failure is still the answer to "what is wrong". */
export const RECENT_MS = { 'event log': 24 * HOUR_MS, 'client log': HOUR_MS };

export function ageOf(time: number, now: number): string {
  return now - time < 1000 ? 'just now' : `${prettyMs(now - time, { compact: true, verbose: true })} ago`;
}

export function broken(diagnosis: Diagnosis, source: EvidenceSource): Conclusion {
  return { condition: 'broken', diagnosis, source };
}

/** An earlier failure, told with when it was and how things stand since. */
export function retold({ diagnosis, time }: Crash, now: number, since: string): Diagnosis {
  return withSummary(diagnosis, diagnosis.summary, `That was ${ageOf(time, now)}; ${since}.`);
}
