import type { Context, QuestionParts } from '../../servers/context.ts';
import type { RepairReport } from './result.ts';

export type Refusal = Pick<RepairReport, 'outcome' | 'message'>;

/** Asks the user about a repair, in words that are redacted already. Undefined where it may go on. */
export async function refusalOf(context: Context, parts: QuestionParts): Promise<Refusal | undefined> {
  const { title, lines, diff, ending } = parts;
  const consent = await context.confirm([title, ...lines, diff.trimEnd(), ending].filter(Boolean).join('\n'), parts);
  if (consent === 'yes') return undefined;
  return consent === 'no'
    ? { outcome: 'declined', message: 'The user declined, so nothing was changed.' }
    : { outcome: 'needs-consent', message: "This needs the user's own yes." };
}
