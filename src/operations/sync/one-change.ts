import { UserError } from '../../core/errors.ts';
import type { FilePart } from '../../files/parts.ts';
import type { Context } from '../../servers/context.ts';
import { newChange, openLedger, withFinalChange, writeLedger } from '../../sync/engine/ledger.ts';
import { type OpenChange, openChange } from '../../sync/engine/open-change.ts';
import { type Action, isProblem, type Plan } from '../../sync/engine/plan.ts';
import { textTargetAt } from '../../sync/engine/selection.ts';
import { textOutcome } from '../../sync/engine/text-edit.ts';
import { takeBackJobs } from '../../sync/undo.ts';
import { withOwnLock } from '../../system/locks.ts';
import { prepare } from './request.ts';

/** What `undo` calls a change. The summary is a few words, such as `files: set its command`. */
export interface ChangeLabel {
  action: Action;
  summary: string;
}

export interface ChangeInProgress {
  /** Restores what this work has written so far, and strikes it from the history. Throws where something stays. */
  takeBack(): Promise<void>;
  /** Enters it in the history even if it wrote no text, or else `undo` would reach past it to an older change. */
  keep(): Promise<void>;
}

async function takeBack(context: Context, { head, writes }: OpenChange, from: number): Promise<void> {
  const taken = writes.splice(from);
  if (taken.length === 0) return;
  const plan = await prepare(context, { write: true }).execute('undo', () => takeBackJobs(context, head.id, taken));
  const problems = plan.notices.filter(isProblem).map(({ file, message }) => `${file}: ${message}`);
  if (problems.length > 0) throw new UserError(['The change could not all be taken back.', ...problems].join('\n'));
}

async function keep({ stateDir }: Context, { head, writes }: OpenChange): Promise<void> {
  if (writes.length > 0) return;
  await withOwnLock(stateDir, () => {
    const { ledger } = openLedger(stateDir);
    writeLedger(stateDir, withFinalChange(ledger, head), ledger);
  });
}

/**
 * Makes all that `work` writes one entry of the history. It holds no lock meanwhile. A nested call joins the outer
 * change, and its `takeBack` reaches only what was written since it began.
 */
export function asOneChange<T>(
  context: Context,
  label: ChangeLabel,
  work: (change: ChangeInProgress) => Promise<T>,
): Promise<T> {
  const open = openChange.getStore() ?? { head: newChange(label), writes: [] };
  const from = open.writes.length;
  return openChange.run(open, () =>
    work({ takeBack: () => takeBack(context, open, from), keep: () => keep(context, open) }),
  );
}

export interface WholeFileChange {
  file: string;
  /** The id of the client whose file it is, so that its lock is respected. */
  client: string | null;
  part?: FilePart;
  /** Gets '' where there is no file. It may run more than once. */
  edit(text: string): string;
}

/** Previews or makes a change that is not to one entry. The file need not parse. */
export function changeWholeFile(
  context: Context,
  { file, client, part, edit }: WholeFileChange,
  { write }: { write: boolean },
): Promise<Plan> {
  const { reading, execute } = prepare(context, { write });
  const known = reading.files.find((candidate) => candidate.path === file && candidate.client.id === client);
  const address = { kind: 'text', client, file, rule: part ?? (known && JSON.stringify(known.rule.path)) } as const;
  return execute(openChange.getStore()?.head.action ?? 'edit', () => [
    { target: textTargetAt(context, address), edit: (text) => textOutcome(address, text, edit(text ?? '')) },
  ]);
}
