import { ownCommand } from '../config/own-command.ts';
import { count, oneLine } from '../core/text.ts';
import { comparisonLines } from '../operations/versions/comparison.ts';
import type { PackageVersions, Updates } from '../operations/versions/list.ts';
import type { UpdateResult } from '../operations/versions/update.ts';
import { describeServer } from '../servers/select.ts';
import { joinLines, joinParagraphs, type Tabulate } from './layout.ts';
import { effectLines, fileLine, noticeLines } from './sync.ts';

const COLUMNS: Record<string, (row: PackageVersions) => string> = {
  SERVER: ({ name }) => name,
  PACKAGE: (row) => row.package,
  CURRENT: ({ current, pinned }) => `${current}${pinned ? ' (pinned)' : ''}`,
  LATEST: ({ latest }) => latest ?? '-',
  CLIENTS: ({ clients, project }) => (clients.join(', ') || 'inventory') + (project === null ? '' : ` in ${project}`),
};

function headline({ servers }: Updates, outdated: number): string {
  const checked = servers.filter(({ error }) => error === null).length;
  if (servers.length === 0) return 'No server runs a package that could be updated.';
  if (checked === 0) return 'No registry could be asked.';
  if (outdated === 0) return `Nothing is out of date, of ${count(checked, 'package')} checked.`;
  return `Out of date: ${outdated} of ${count(checked, 'package')}.`;
}

/** `howTo` says how this front takes one. */
export function updatesText(
  updates: Updates,
  tabulate: Tabulate,
  howTo = `run: ${ownCommand('update', 'NAME')}`,
): string {
  const { servers, skipped } = updates;
  const outdated = servers.filter((row) => row.outdated);
  const rows = outdated.map((row) => Object.values(COLUMNS).map((cell) => oneLine(cell(row))));
  const remarks = [
    ...servers.flatMap(({ name, fallback }) => (fallback === null ? [] : `${name}: ${fallback}`)),
    ...servers.flatMap(({ name, error }) => (error === null ? [] : `${name}: not checked. ${error}`)),
    ...skipped.map((entry) => `${describeServer(entry)}: not checked. ${entry.reason}`),
  ];
  return joinParagraphs(
    headline(updates, outdated.length),
    rows.length > 0 && tabulate(Object.keys(COLUMNS), rows),
    joinLines(...new Set(remarks.map(oneLine))),
    rows.length > 0 && `To try one and see how it differs, ${howTo}`,
  );
}

function failureText({ name, package: what, from, to, diagnosis, failsBefore }: UpdateResult): string {
  const blame = failsBefore
    ? `Neither ${what} ${to} nor ${from} starts with this entry, so the fault is not the release's.`
    : `${what} ${to} does not start.`;
  return joinLines(`${blame} "${name}" was not changed.`, diagnosis && `${diagnosis.summary} Fix: ${diagnosis.fix}`);
}

function doneText(result: UpdateResult): string {
  const { name, from, to, follows, files, copies, notices, commands } = result;
  const later = follows ? 'It is not pinned, and takes later releases by itself.' : 'It is pinned to that version.';
  return joinLines(
    `Switched "${name}" to ${result.package} ${to}${from === null || from === to ? '' : `, from ${from}`}. ${later}`,
    ...files.map(fileLine),
    ...noticeLines(notices),
    ...effectLines(copies),
    ...commands.map((command) => `To go back, run: ${command}`),
  );
}

/** `shows` is how much of the comparison to give: the question may have had it, and an assistant needs no diffs. */
export function updateText(result: UpdateResult, shows: 'diffs' | 'summary' | 'nothing' = 'summary'): string {
  const { name, outcome, to, comparison, files, notices, commands } = result;
  const remarks = noticeLines(notices);
  if (outcome === 'cannot-start') return failureText(result);
  if (outcome === 'declined') return `"${name}" was not changed.`;
  if (outcome === 'refused') return joinLines(`"${name}" was not changed.`, ...remarks);
  if (outcome === 'unchanged') {
    const state = to === null ? 'takes the latest release at its next start' : `runs ${result.package} ${to} already`;
    return joinLines(`"${name}" ${state}.`, ...remarks);
  }
  const diffs = shows === 'diffs' ? [comparison?.before && comparison.diff, ...files.map(({ diff }) => diff)] : [];
  const summary = comparison && shows !== 'nothing' && joinLines(...comparisonLines(comparison));
  const way = shows === 'diffs' ? 'Add --yes to do so.' : `The user can run this in a terminal: ${commands.join(' ')}`;
  const unasked = joinLines(...remarks, `"${name}" was not switched to ${result.package} ${to}. ${way}`);
  return joinParagraphs(...diffs, summary, outcome === 'updated' ? doneText(result) : unasked);
}
