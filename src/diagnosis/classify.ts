import type { Diagnosis, Failure } from '../core/diagnosis.ts';
import { oneLine, truncate } from '../core/text.ts';
import { type ParsedLog, parseLog } from './log/parsed-log.ts';
import { byEnding, endingOf } from './steps/ending.ts';
import { byFraming } from './steps/framing.ts';
import { byClosedInput, byLaunch, byPlaceholder } from './steps/launch.ts';
import { byInstall, byLog } from './steps/log.ts';
import { byStrayOutput, byToolList } from './steps/output.ts';
import { byReply } from './steps/reply.ts';

const MAX_EVIDENCE_LINES = 8;
const MAX_EVIDENCE_LINE_LENGTH = 400;

/** The lines that a step rested on, or else the last ones, and then how the server ended. */
function evidenceOf(log: ParsedLog, { evidence }: Diagnosis): string[] {
  const ending = endingOf(log);
  const said = evidence.length > 0 ? evidence : log.entries.flatMap((entry) => entry.lines).slice(-MAX_EVIDENCE_LINES);
  const half = MAX_EVIDENCE_LINES / 2;
  return [
    ...(said.length > MAX_EVIDENCE_LINES ? [...said.slice(0, half), ...said.slice(-half)] : said),
    ...log.noted.slice(-2),
    ending ? `Ended with ${ending}${log.phase ? ` in the ${log.phase} phase` : ''}` : '',
    log.hang ? `No reply${log.unanswered?.length ? ` to ${log.unanswered.join(', ')}` : ''}` : '',
  ]
    .map((line) => truncate(oneLine(line), MAX_EVIDENCE_LINE_LENGTH))
    .filter((line) => line.length > 1);
}

/** Whether a line of evidence is one of our two above. Stored evidence is bare text, so only its wording can tell. */
export const isOurRemark = (line: string): boolean => /^(?:Ended with (?:exit code|signal) |No reply\b)/.test(line);

/** Says why a server failed. Pure, and bounded in time whatever the text. Callers redact what goes in and out. */
export function classify(failure: Failure): Diagnosis {
  const log = parseLog(failure);
  const apparent =
    byLaunch(log) ??
    byReply(log) ??
    byToolList(log) ??
    (log.hang ? byFraming(log) : undefined) ??
    byLog(log) ??
    byFraming(log) ??
    byClosedInput(log) ??
    byStrayOutput(log) ??
    byInstall(log) ??
    byEnding(log);
  const verdict = byPlaceholder(log, apparent) ?? apparent;
  return { ...verdict, evidence: evidenceOf(log, verdict) };
}
