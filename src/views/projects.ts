import { ownCommand } from '../config/own-command.ts';
import { groupBy } from '../core/group-by.ts';
import { count, oneLine } from '../core/text.ts';
import type { SetResult } from '../operations/projects/change-set.ts';
import type { ProjectSet, SetServer } from '../operations/projects/project-set.ts';
import { orDash } from './figures.ts';
import { problemsText } from './inventory.ts';
import { joinLines, joinParagraphs, type Tabulate } from './layout.ts';
import { effectLines, fileLine, noticeLines } from './sync.ts';

function toolsText({ tools, lists }: SetServer): string {
  const rules = lists.flatMap(({ allow, deny }) => [
    ...(allow ? [`only ${allow.join(', ') || 'none'}`] : []),
    ...(deny?.length ? [`not ${deny.join(', ')}`] : []),
  ]);
  const shown = tools?.filter((tool) => tool.shown).length;
  const amount = tools && (shown === tools.length ? `all ${shown}` : `${shown} of ${tools.length}`);
  return oneLine([amount, rules.join('; ')].filter(Boolean).join(': ') || 'all');
}

function stateText({ clients, enabled }: SetServer): string {
  const off = clients.filter((client) => client.off !== null);
  if (!enabled) return clients.length === 0 ? 'in no client' : 'off';
  return off.length === 0 ? 'on' : `on, but off in ${off.map(({ client }) => client).join(', ')}`;
}

/** What to know of a folder that gets only chosen servers. */
function optInLines({ project, isOptIn, servers }: ProjectSet): string[] {
  const unchosen = servers.flatMap(({ name, isUnchosen }) => (isUnchosen ? name : []));
  const remove = ownCommand('projects', project, '--remove', unchosen.join());
  return [
    ...(isOptIn ? ['A supervised server that is added later stays off here until it is chosen.'] : []),
    ...(unchosen.length > 0
      ? [oneLine(`Not chosen, but on for want of a relay: ${unchosen.join(', ')}. Run: ${remove}`)]
      : []),
  ];
}

export function projectSetText(set: ProjectSet, tabulate: Tabulate): string {
  const { project, servers, limited, problems } = set;
  const on = servers.filter(({ enabled }) => enabled);
  const tokens = on.reduce((sum, server) => sum + (server.tokens ?? 0), 0);
  const rows = [...on, ...servers.filter(({ enabled }) => !enabled)].map((server) => [
    oneLine(server.name),
    stateText(server),
    [...new Set(server.clients.map(({ client }) => client))].join(', ') || '-',
    server.enabled ? toolsText(server) : '-',
    orDash(server.enabled ? server.tokens : null),
  ]);
  const others = limited.filter((folder) => folder !== project);
  return joinParagraphs(
    `${oneLine(project)} gets ${on.length} of ${count(servers.length, 'server')}${tokens > 0 ? `, with about ${tokens} tokens of known tools` : ''}.`,
    rows.length > 0 && tabulate(['SERVER', 'HERE', 'CLIENTS', 'TOOLS', 'TOKENS'], rows),
    joinLines(...optInLines(set), ...set.unreached),
    others.length > 0 && oneLine(`Other folders with a set of their own: ${others.join(', ')}.`),
    problemsText(problems),
  );
}

/** What became of a change, without its diffs. `unasked` says how to go on where nobody could be asked. */
export function setChangeText(result: SetResult, tabulate: Tabulate, unasked: string): string {
  const { outcome, files, notices, copies, set } = result;
  if (outcome === 'declined') return 'Nothing was changed.';
  if (outcome === 'needs-consent') return joinLines(...noticeLines(notices), `Nothing was written. ${unasked}`);
  const undo = outcome === 'updated' ? `To take it back, run: ${ownCommand('undo')}` : 'Nothing was changed.';
  const whole = [...groupBy(files, ({ file }) => file).values()].flatMap((parts) =>
    parts.slice(0, 1).map((first) => ({ ...first, entries: parts.flatMap(({ entries }) => entries) })),
  );
  return joinParagraphs(
    joinLines(...whole.map(fileLine), ...noticeLines(notices), ...effectLines(copies), undo),
    projectSetText(set, tabulate),
  );
}
