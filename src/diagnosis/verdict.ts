import { type Diagnosis, UNTRUSTED_MARK } from '../core/diagnosis.ts';
import { oneLine, truncate } from '../core/text.ts';

/** A diagnosis before the facts common to all are added to its evidence. */
export type Verdict = Omit<Diagnosis, 'evidence'> & { lines?: readonly string[] };

/** True with and without a relay, so that nobody restarts what is already being restarted. */
export const RESTART = 'It needs a restart, which a supervised server gets by itself.';

const MAX_QUOTE_LENGTH = 240;

/** A server's words inside one of our sentences, which they cannot close. Models read these sentences too. */
export function quoted(line: string): string {
  return `“${truncate(oneLine(line).replace(/[“”]/g, '"'), MAX_QUOTE_LENGTH)}”${UNTRUSTED_MARK}`;
}

/** A verdict whose own lines are all the evidence. */
export function toDiagnosis({ lines = [], ...verdict }: Verdict): Diagnosis {
  return { ...verdict, evidence: [...lines] };
}

/** A diagnosis that quotes nothing, and that a restart may cure. */
export function plainDiagnosis(cause: Diagnosis['cause'], summary: string, fix = ''): Diagnosis {
  return { cause, permanent: false, summary, fix, evidence: [] };
}
