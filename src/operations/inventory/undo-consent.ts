import { isDeepStrictEqual } from 'node:util';
import { hidesAsMuch, toolListsFor } from '../../catalog/tool-lists.ts';
import { ownCommand } from '../../config/own-command.ts';
import { entrySchema } from '../../config/schema.ts';
import type { ClientEntry } from '../../core/client-entries.ts';
import { parseDefinition } from '../../core/definition.ts';
import { UserError } from '../../core/errors.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import type { Context } from '../../servers/context.ts';
import { changeText } from '../../sync/engine/labels.ts';
import { isSameFile } from '../../sync/engine/ledger.ts';
import { changesLaunch, type Reverted } from '../../sync/undo.ts';
import { withOwnLock } from '../../system/locks.ts';
import { afterUndo, type Undoing, type UndoPlan, type UndoRequest, undoLatest } from '../sync/undo.ts';
import { describeLifts, liftsOf } from './limits.ts';

// What was once there was taken away for a reason, so its coming back needs the same yes as its arrival.

function inventoryConcerns(context: Context, { before, after }: Reverted): string[] {
  const [old = {}, entry] = [before.value, after.value] as (InventoryEntry | undefined)[];
  if ([old, entry ?? {}].some((value) => entrySchema.faultsOf(value, []).length > 0))
    return ['  its entry is not valid'];
  // Where a definition is offered goes with it.
  return describeLifts(context, old, entry ?? (parseDefinition(old) ? { clients: [], projects: [] } : {}));
}

function clientConcerns({ before: { entry: old }, after: { entry } }: Reverted): string[] {
  if (!old || !entry) return [];
  const lists = ({ tools }: ClientEntry): InventoryEntry => ({ tools: toolListsFor(undefined, null, tools)[0] });
  return [
    ...(entry.enabled && !old.enabled ? ['  switches it on'] : []),
    ...(hidesAsMuch(lists(old), lists(entry)) ? [] : ['  shows tools that are hidden']),
  ];
}

function concernsOf(context: Context, { plan, change, reverted }: Undoing): string[] {
  const ofEntries = reverted.flatMap((one) => {
    const { address, name } = one;
    const lines = [
      ...(changesLaunch(one) ? ['  brings back what it ran before'] : []),
      ...(address.kind === 'inventory' ? inventoryConcerns(context, one) : clientConcerns(one)),
    ];
    return lines.length === 0 ? [] : [`${JSON.stringify(name)} in ${address.client ?? 'the inventory'}:`, ...lines];
  });
  // Plain text may mean anything.
  const rewritten = plan.files
    .filter(({ file }) =>
      change?.files.some(({ address }) => address.kind === 'text' && isSameFile(address.file, file)),
    )
    .map(({ file }) => `${JSON.stringify(file)} gets its earlier text back.`);
  const ofClients = plan.files.filter(({ client }) => client !== null);
  return [...ofEntries, ...rewritten, ...liftsOf(context, { ...plan, files: ofClients })];
}

async function confirmUndo(context: Context, { undoes, files }: UndoPlan, concerns: string[]): Promise<void> {
  if (concerns.length === 0 || !undoes) return;
  const question = [`Let the assistant undo ${changeText(undoes)}?`, ...concerns, ...files.map(({ diff }) => diff)];
  const answer = await context.confirm(question.join('\n'));
  if (answer === 'no') throw new UserError('The user declined, so nothing was changed.');
  if (answer === 'yes') return;
  const reason = `Nothing was changed: undoing ${changeText(undoes)} brings back code or lifts a limit, which only the user can approve.`;
  throw new UserError([reason, ...concerns, `Ask them to run: ${ownCommand('undo', '--write')}`].join('\n'));
}

/** `undo` on the assistant's behalf. */
export async function undoWithConsent(context: Context, { write }: Pick<UndoRequest, 'write'>): Promise<UndoPlan> {
  if (!write) return (await undoLatest(context, {})).plan;
  // The write would list a client's servers without asking, so its previews may too.
  const listing: Context = { ...context, confirm: async () => 'yes' };
  const shown = await undoLatest(listing, {});
  const agreed = concernsOf(context, shown);
  await confirmUndo(context, shown.plan, agreed);
  const done = await withOwnLock(context.stateDir, async () => {
    const now = await undoLatest(listing, {});
    if (
      !isDeepStrictEqual([now.change, now.reverted, concernsOf(context, now)], [shown.change, shown.reverted, agreed])
    )
      throw new UserError('Something else was changed meanwhile, so nothing was undone. Try again.');
    return undoLatest(context, { write });
  });
  return afterUndo(context, done);
}
