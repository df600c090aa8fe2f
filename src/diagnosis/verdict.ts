import { type Cause, type Diagnosis, UNTRUSTED_MARK } from '../core/diagnosis.ts';
import { oneLine, truncate } from '../core/text.ts';

/** True with and without a relay, so that nobody restarts what is already being restarted. */
export const RESTART = 'It needs a restart, which a supervised server gets by itself.';

const MAX_QUOTE_LENGTH = 240;

/** It works on the text, since that is all that the event log and relays keep of a fix. */
export const withoutRestart = (fix: string): string => fix.replace(RESTART, '').trim();

/** A server's words inside one of our sentences, which they cannot close. Models read these sentences too. */
export function quoted(line: string): string {
  return `“${truncate(oneLine(line).replace(/[“”]/g, '"'), MAX_QUOTE_LENGTH)}”${UNTRUSTED_MARK}`;
}

export function withSummary(diagnosis: Diagnosis, ...sentences: (string | false | undefined)[]): Diagnosis {
  return { ...diagnosis, summary: sentences.filter(Boolean).join(' ') };
}

export const withLead = (lead: string, rest: Diagnosis): Diagnosis => withSummary(rest, lead, rest.summary);

/** A diagnosis of what a restart may cure. */
export function plainDiagnosis(cause: Cause, summary: string, fix = '', evidence: string[] = []): Diagnosis {
  return { cause, permanent: false, summary, fix, evidence };
}

export function permanentDiagnosis(cause: Cause, summary: string, fix: string, evidence: string[] = []): Diagnosis {
  return { cause, permanent: true, summary, fix, evidence };
}
