import type { Context } from '../../servers/context.ts';
import type { RepairReport } from './result.ts';

export type Refusal = Pick<RepairReport, 'outcome' | 'message'>;

/** Asks the user about a repair. Undefined where it may go on. */
export async function refusalOf(context: Context, question: string): Promise<Refusal | undefined> {
  const consent = await context.confirm(question);
  if (consent === 'yes') return undefined;
  return consent === 'no'
    ? { outcome: 'declined', message: 'The user declined, so nothing was changed.' }
    : { outcome: 'needs-consent', message: "This needs the user's own yes." };
}
