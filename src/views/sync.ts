import { basename } from 'node:path';
import { ownCommand } from '../config/own-command.ts';
import { advisedText } from '../config/way-text.ts';
import { count, oneLine } from '../core/text.ts';
import type { CopyEffect } from '../operations/supervision/take-effect.ts';
import type { ImportPlan } from '../operations/sync/import.ts';
import type { UndoPlan } from '../operations/sync/undo.ts';
import type { UninstallPlan } from '../operations/sync/uninstall.ts';
import { describeServer } from '../servers/select.ts';
import { changeText } from '../sync/engine/labels.ts';
import {
  isProblem,
  type Notice,
  notice,
  type Plan,
  type PlannedFile,
  unreadPoliciesText,
  withNotices,
} from '../sync/engine/plan.ts';
import { backupLine } from './autostart.ts';
import { joinLines, joinParagraphs } from './layout.ts';

/** How a front's user goes on from a plan. */
export interface NextSteps {
  write: string;
  undo: string;
}

const LABELS = {
  unchanged: 'Unchanged',
  skipped: 'Skipped',
  note: 'Note',
  conflict: 'Conflict',
  refused: 'Refused',
  failed: 'Failed',
};

function subjectOf({ name, client }: Notice): string {
  return name === null ? (client ?? '') : `${oneLine(name)}${client === null ? '' : ` (${client})`}`;
}

/** A line for each thing said, naming all that it is said of. Problems come last. */
export function noticeLines(notices: readonly Notice[]): string[] {
  const groups = new Map<string, { first: Notice; subjects: Set<string> }>();
  for (const item of notices.toSorted((a, b) => Number(isProblem(a)) - Number(isProblem(b)))) {
    const key = item.kind + advisedText(item);
    const group = groups.get(key) ?? { first: item, subjects: new Set() };
    groups.set(key, group);
    group.subjects.add(subjectOf(item));
  }
  return [...groups.values()].map(({ first, subjects }) => {
    const label = [LABELS[first.kind], [...subjects].join(', ')].filter(Boolean).join(' ');
    return `${label}: ${oneLine(advisedText(first))}`;
  });
}

const entryName = ({ name, project }: PlannedFile['entries'][number]): string =>
  oneLine(project === null ? name : `${name} (${basename(project)})`);

export function fileLine({ file, entries }: PlannedFile): string {
  const verbs = [...new Set(entries.map(({ verb }) => verb))];
  const namesFor = (verb: string): string =>
    entries.flatMap((entry) => (entry.verb === verb ? entryName(entry) : [])).join(', ');
  return `  ${oneLine(file)}: ${verbs.map((verb) => `${verb} ${namesFor(verb)}`).join('; ')}`;
}

function summary({ action, written, ok, files }: Plan, next: NextSteps): string[] {
  if (files.length === 0) return [ok ? 'Nothing to change.' : 'Nothing was changed.'];
  const list = files.map(fileLine);
  if (!written) return [`Would change ${count(files.length, 'file')}:`, ...list, `Nothing was written. ${next.write}`];
  const advice = {
    import: `No ${files.some(({ client }) => client !== null) ? 'other ' : ''}client has changed: \`apply\` writes the inventory to them.`,
    undo: files.some(({ client }) => client !== null)
      ? 'Clients read their files again when they reconnect or restart.'
      : '',
  }[action as string];
  const restart = 'Running clients see the change when they reconnect or restart.';
  return [`Changed ${count(files.length, 'file')}:`, ...list, advice ?? `${restart} ${next.undo}`];
}

export const effectLines = (copies: readonly CopyEffect[]): string[] =>
  copies.map((copy) => oneLine(`${describeServer(copy)}: ${copy.message}`));

export function importText(plan: ImportPlan, next: NextSteps): string {
  const missing = plan.missingSecrets.map((name) =>
    notice('note', `The secret ${name} needs a value. Run: ${ownCommand('secret', 'set', name)}`),
  );
  return joinLines(planText(withNotices(plan, missing), next).trimEnd(), ...effectLines(plan.copies));
}

/** The diffs, what was left alone and why, and what comes next. */
export function planText(plan: Plan, next: NextSteps): string {
  return joinParagraphs(
    ...plan.files.map(({ diff }) => diff),
    noticeLines(plan.notices).join('\n'),
    unreadPoliciesText(plan),
    summary(plan, next).join('\n'),
  );
}

function afterUndoText({ written, outcome, earlier, notices }: UndoPlan): string {
  if (!written) return '';
  if (outcome === 'stalled')
    return 'What failed stays in the history: mend it, and undo again. While it cannot be undone, undo goes further back.';
  const left = notices.some(isProblem)
    ? 'What is named above stays as it is, and this change has left the history. '
    : '';
  return left + (earlier ? `The next undo takes back ${changeText(earlier)}.` : 'There is no earlier change.');
}

export function undoText(plan: UndoPlan, next: NextSteps): string {
  const { undoes, written, outcome } = plan;
  if (!undoes) return joinLines(...noticeLines(plan.notices), 'There is nothing to undo.');
  if (outcome === 'skipped')
    return joinLines(
      `${written ? 'Struck' : 'Would strike'} ${changeText(undoes)} from the history, and no file changes.`,
      afterUndoText(plan),
    );
  const heading = `${written ? 'Undoing' : 'Would undo'} ${changeText(undoes)}.`;
  return joinLines(
    joinParagraphs(heading, planText(plan, next).trimEnd()),
    ...effectLines(plan.copies),
    afterUndoText(plan),
  );
}

function autostartLines({ autostart, ok }: UninstallPlan): string {
  if (!autostart || !ok) return '';
  if (!autostart.written) return `Autostart would be turned off: ${autostart.location}`;
  return joinLines('Autostart is turned off, and `undo` does not turn it on again.', backupLine(autostart));
}

export function uninstallText(plan: UninstallPlan, next: NextSteps, stateDir: string): string {
  const ending = plan.launcherRemoved
    ? `The launcher is removed. Your inventory, secrets, logins and backups are still in ${stateDir}; delete it when you no longer want them.`
    : `The launcher ${plan.ok ? 'would be removed' : 'stays, so that every client keeps working'}.`;
  const steps = plan.ok ? next : { ...next, write: 'Settle the above, then run it again.' };
  return joinLines(planText(plan, steps), autostartLines(plan), ending);
}
