import { basename } from 'node:path';
import { ownCommand } from '../config/own-command.ts';
import type { FileProblem } from '../core/client-entries.ts';
import { commandLine, count, oneLine, truncate } from '../core/text.ts';
import type { ClientRow } from '../operations/inventory/clients.ts';
import type { ClientServerRow, Inventory, OwnServerRow } from '../operations/inventory/inventory.ts';
import type { Tabulate } from './quote.ts';

const TARGET_LENGTH = 60;

function target({ command, args, url }: ClientServerRow | OwnServerRow): string {
  return truncate(oneLine(url ?? commandLine(command === null ? [] : [command, ...args])), TARGET_LENGTH);
}

function remarks(row: ClientServerRow): string {
  return [
    row.isManager && 'this manager',
    row.supervised && 'supervised',
    !row.enabled && 'disabled',
    row.enabled && row.disabledHere !== null && 'disabled here',
    row.enabled &&
      row.disabledHere === null &&
      row.disabledInProjects.length > 0 &&
      `disabled in ${count(row.disabledInProjects.length, 'project')}`,
    !row.approved && row.enabled && 'not approved',
    row.overriddenBy &&
      `overridden by ${row.overriddenBy.scope === row.scope ? row.overriddenBy.file : row.overriddenBy.scope}`,
    row.alsoReadBy.length > 0 && `also in ${row.alsoReadBy.join(', ')}`,
  ]
    .filter(Boolean)
    .join(', ');
}

const listing = (title: string, lines: string[]): string =>
  lines.length === 0 ? '' : [title, ...lines.map((line) => `  ${oneLine(line)}`)].join('\n');

export function problemsText(problems: readonly FileProblem[]): string {
  return listing(
    'Problems:',
    problems.map(({ file, message }) => (message.startsWith(file) ? message : `${file}: ${message}`)),
  );
}

function totals({ servers, own }: Inventory): string {
  if (servers.length + own.length === 0)
    return `No MCP servers found. \`${ownCommand('clients')}\` shows the files that were read.`;
  const clients = new Set(servers.map(({ client }) => client)).size;
  const supervised = servers.filter((row) => row.supervised).length;
  return `${count(servers.length, 'server')} in ${count(clients, 'client')}, ${supervised} supervised; ${own.length} in mcp-manager's own inventory.`;
}

export function inventoryText(result: Inventory, tabulate: Tabulate, mostRows = Number.POSITIVE_INFINITY): string {
  const { servers, own, shared, drift, problems, omitted } = result;
  // Whoever cuts the rows of servers names the rest.
  const leftOut = [shared, drift, problems].reduce((sum, { length }) => sum + Math.max(length - mostRows, 0), 0);
  const serverRows = servers
    .slice(0, mostRows)
    .map((row) =>
      [
        row.client,
        row.name,
        row.project ? `${row.scope} (${basename(row.project)})` : row.scope,
        target(row),
        remarks(row),
      ].map(oneLine),
    );
  const ownRows = own
    .slice(0, mostRows)
    .map((row) =>
      [
        row.name,
        row.enabled ? (row.clients?.join(', ') ?? 'all') || 'none' : 'disabled',
        target(row),
        truncate(row.why ?? '', TARGET_LENGTH),
      ].map(oneLine),
    );
  return [
    totals(result),
    serverRows.length > 0 && tabulate(['CLIENT', 'SERVER', 'SCOPE', 'COMMAND OR URL', 'NOTES'], serverRows),
    ownRows.length > 0 && tabulate(['OWN SERVER', 'FOR CLIENTS', 'COMMAND OR URL', 'WHY'], ownRows),
    listing(
      'In several clients:',
      shared.slice(0, mostRows).map(({ names, clients }) => `${names.join(' = ')}: ${clients.join(', ')}`),
    ),
    listing(
      'Drift:',
      drift
        .slice(0, mostRows)
        .map(
          ({ name, fields, variants }) =>
            `${name} differs in ${fields.join(', ')}: ${variants.map((variant) => variant.join(', ')).join(' | ')}`,
        ),
    ),
    problemsText(problems.slice(0, mostRows)),
    leftOut > 0 && `${leftOut} more are left out. Name a client to narrow the list.`,
    ...omitted,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function clientRows({ id, name, installed, api, userFile, files }: ClientRow): string[][] {
  if (api !== null) return [[id, name, installed ? 'enabled' : 'not enabled', api]];
  if (files.length === 0) return [[id, name, installed ? 'no file yet' : 'not found', userFile ?? '']];
  return files.map(({ file, servers }, index) => [...(index === 0 ? [id, name] : ['', '']), String(servers), file]);
}

export function clientsText(
  { clients, problems }: { clients: ClientRow[]; problems: FileProblem[] },
  table: Tabulate,
): string {
  const foundFirst = clients.toSorted((a, b) => Number(b.installed) - Number(a.installed));
  const rows = table(['ID', 'CLIENT', 'SERVERS', 'FILE'], foundFirst.flatMap(clientRows));
  return [rows, problemsText(problems)].filter(Boolean).join('\n\n');
}
