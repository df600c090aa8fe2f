import { commandLine, oneLine } from '../core/text.ts';
import type { ConfigRow, ServerConfigs } from '../operations/supervision/config.ts';
import { describeServer } from '../servers/select.ts';
import { problemsText } from './inventory.ts';
import { joinParagraphs } from './layout.ts';
import { noServersText } from './status.ts';

function rowText(row: ConfigRow, rows: readonly ConfigRow[]): string {
  const { command, args, url, cwd, overriddenBy } = row;
  const wins = rows.some(
    ({ name, client, overriddenBy: by }) =>
      name === row.name && client === row.client && by?.file === row.file && by.scope === row.scope,
  );
  const notes = [
    row.supervised ? 'supervised' : 'unsupervised',
    !row.enabled && 'disabled',
    !row.approved && 'not approved by its client',
    overriddenBy
      ? `overridden here by the ${overriddenBy.scope} entry in ${overriddenBy.file}`
      : wins && 'this entry wins here',
  ];
  const pairs = (values: Record<string, string>): string =>
    Object.entries(values)
      .map((pair) => pair.join('='))
      .join(', ');
  const details = {
    [row.transport]: url ?? commandLine([command ?? '', ...args]),
    cwd,
    env: pairs(row.env),
    headers: pairs(row.headers),
    [row.scope]: row.file,
  };
  const lines = Object.entries(details).flatMap(([label, value]) => (value ? `  ${label}: ${oneLine(value)}` : []));
  return [oneLine(`${describeServer(row)}: ${notes.filter(Boolean).join(', ')}`), ...lines].join('\n');
}

export function configsText({ servers, problems }: ServerConfigs): string {
  const rows = servers.map((row) => rowText(row, servers)).join('\n') || noServersText(problems);
  return joinParagraphs(rows, problemsText(problems));
}
