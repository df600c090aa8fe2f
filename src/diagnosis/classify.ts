import type { Diagnosis, Failure } from '../core/diagnosis.ts';
import { oneLine, truncate } from '../core/text.ts';
import { byEnding, endingOf } from './by-ending.ts';
import { byClosedInput, byLaunch, byPlaceholder } from './by-launch.ts';
import { byInstall, byLog } from './by-log.ts';
import { byStrayOutput, byToolList } from './by-output.ts';
import { byReply } from './by-reply.ts';
import { type Scene, sceneOf } from './log/parsed-log.ts';
import type { Verdict } from './verdict.ts';

const MOST_EVIDENCE_LINES = 8;
const LONGEST_EVIDENCE_LINE = 400;

function evidenceOf(scene: Scene, { lines }: Verdict): string[] {
  const ending = endingOf(scene);
  const said = lines ?? scene.entries.flatMap((entry) => entry.lines).slice(-MOST_EVIDENCE_LINES);
  const half = MOST_EVIDENCE_LINES / 2;
  return [
    ...(said.length > MOST_EVIDENCE_LINES ? [...said.slice(0, half), ...said.slice(-half)] : said),
    ...scene.noted.slice(-2),
    ending ? `Ended with ${ending}${scene.phase ? ` in the ${scene.phase} phase` : ''}` : '',
    scene.hang ? `No reply${scene.unanswered?.length ? ` to ${scene.unanswered.join(', ')}` : ''}` : '',
  ]
    .map((line) => truncate(oneLine(line), LONGEST_EVIDENCE_LINE))
    .filter((line) => line.length > 1);
}

/** Whether a line of evidence is one of the two that are ours, which the summary tells too. */
export const isOurRemark = (line: string): boolean => /^(?:Ended with (?:exit code|signal) |No reply\b)/.test(line);

/** Says why a server failed. Pure, and bounded in time whatever the text. Callers redact what goes in and out. */
export function classify(failure: Failure): Diagnosis {
  const scene = sceneOf(failure);
  const apparent =
    byLaunch(scene) ??
    byReply(scene) ??
    byToolList(scene) ??
    byLog(scene) ??
    byClosedInput(scene) ??
    byStrayOutput(scene) ??
    byInstall(scene) ??
    byEnding(scene);
  const verdict = byPlaceholder(scene, apparent) ?? apparent;
  const { cause, permanent, summary, fix } = verdict;
  return { cause, permanent, summary, fix, evidence: evidenceOf(scene, verdict) };
}
