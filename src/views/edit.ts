import { ownCommand } from '../config/own-command.ts';
import type { EditResult, EnableResult } from '../operations/inventory/edit-server.ts';
import type { MoveResult } from '../operations/inventory/remove-server.ts';
import type { CopyEffect } from '../operations/supervision/take-effect.ts';
import type { Plan } from '../sync/engine/plan.ts';
import { applyHint, saveText, secretLines } from './inventory-edit.ts';
import { joinLines, joinParagraphs } from './layout.ts';
import { effectLines, fileLine, noticeLines } from './sync.ts';

const diffsOf = ({ files }: Plan): string[] => files.map(({ diff }) => diff);

/** Where the change was made, what could not be done, and what each copy made of it. */
function report(headline: string, { files, notices, copies }: Plan & { copies: CopyEffect[] }): string {
  return joinLines(headline, ...files.map(fileLine), ...noticeLines(notices), ...effectLines(copies));
}

const undoHint = (): string => `To take it back, run: ${ownCommand('undo')}`;

/** A key that is replaced is gone, so the history has no record of that. */
const canBeUndone = ({ files }: Plan): boolean =>
  files.every(({ secret }) => !secret) || files.some(({ client, secret }) => client === null && !secret);

/** For the user in person. `diffsWereShown` where the question had them. */
export function editText(result: EditResult, diffsWereShown = false): string {
  const { name, outcome, ok, notices } = result;
  if (outcome === 'declined') return `"${name}" was not changed.`;
  if (outcome === 'unchanged') return report(ok ? `"${name}" is unchanged.` : `"${name}" was not changed.`, result);
  const ending =
    outcome === 'needs-consent'
      ? joinLines(...noticeLines(notices), 'Nothing was written. Add --yes to make this change.')
      : joinLines(report(`Updated "${name}".`, result), ...secretLines(result), canBeUndone(result) && undoHint());
  return joinParagraphs(...(diffsWereShown ? [] : diffsOf(result)), ending);
}

/** A diff shows the lines around a change too, which would only fill an assistant's context. */
export const withoutDiffs = <P extends Pick<Plan, 'files'>>(plan: P): object => ({
  ...plan,
  files: plan.files.map(({ file, client, entries }) => ({ file, client, entries })),
});

/** For the assistant, which has no need of the diffs of a change that is made. */
export function assistantEditText(result: EditResult): string {
  if (result.outcome === 'declined' || result.outcome === 'needs-consent') return saveText(result);
  if (result.outcome === 'unchanged') return editText(result);
  return joinLines(report(`Updated "${result.name}".`, result), ...secretLines(result));
}

export function switchText(result: EnableResult): string {
  const { name, client, project, enabled, changed, notices } = result;
  const state = [enabled ? 'enabled' : 'disabled', client, project].filter(Boolean).join(' in ');
  const isWhole = notices.every(({ kind }) => kind === 'note');
  if (changed) return report(`"${name}" is ${state}${isWhole ? '' : ', but not everywhere'}.`, result);
  return report(isWhole ? `"${name}" is ${state} already.` : `"${name}" was not ${state}.`, result);
}

export function removalText(result: MoveResult): string {
  const { name, files } = result;
  if (files.length === 0) return report(`"${name}" was not removed.`, result);
  return joinLines(
    report(`Moved "${name}" to the trash.`, result),
    `To get it back, run: ${ownCommand('restore', name)}`,
  );
}

export function restoreText(result: MoveResult): string {
  const { name, files } = result;
  if (files.length === 0) return report(`"${name}" was not restored.`, result);
  return joinLines(report(`Restored "${name}".`, result), files.every(({ client }) => client === null) && applyHint());
}
