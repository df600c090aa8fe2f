import { basename } from 'node:path';
import { ownCommand } from '../config/own-command.ts';
import { type FileProblem, problemText } from '../core/client-entries.ts';
import { commandLine, count, oneLine, truncate } from '../core/text.ts';
import type { ClientRow } from '../operations/inventory/clients.ts';
import type { ClientServerRow, Inventory, OwnServerRow } from '../operations/inventory/inventory.ts';
import { indented, joinParagraphs, type Tabulate } from './layout.ts';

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

/** Unlike a `section`, this is never cut. */
const wholeListing = (label: string, lines: string[]): string =>
  lines.length === 0 ? '' : indented(label, lines.map(oneLine).join('\n'));

export function problemsText(problems: readonly FileProblem[]): string {
  const lines = problems.map(problemText);
  return wholeListing('Problems', lines);
}

/** Each reason once, since it holds for all of a client's servers. */
export const untrustedText = (rows: readonly { untrusted: string | null }[]): string =>
  [...new Set(rows.flatMap(({ untrusted }) => untrusted ?? []))].map(oneLine).join('\n');

function totals({ servers, own }: Inventory): string {
  if (servers.length + own.length === 0)
    return `No MCP servers found. \`${ownCommand('clients')}\` shows the files that were read.`;
  const clients = new Set(servers.map(({ client }) => client)).size;
  const supervised = servers.filter((row) => row.supervised).length;
  return `${count(servers.length, 'server')} in ${count(clients, 'client')}, ${supervised} supervised; ${own.length} in mcp-manager's own inventory.`;
}

function serverCells(row: ClientServerRow): string[] {
  const scope = row.project ? `${row.scope} (${basename(row.project)})` : row.scope;
  return [row.client, row.name, scope, target(row), remarks(row)].map(oneLine);
}

function ownCells(row: OwnServerRow): string[] {
  const clients = row.enabled ? (row.clients?.join(', ') ?? 'all') || 'none' : 'disabled';
  return [row.name, clients, target(row), truncate(row.why ?? '', TARGET_LENGTH)].map(oneLine);
}

const sharedLine = ({ names, clients }: Inventory['shared'][number]): string =>
  `${names.join(' = ')}: ${clients.join(', ')}`;

const driftLine = ({ name, fields, variants }: Inventory['drift'][number]): string =>
  `${name} differs in ${fields.join(', ')}: ${variants.map((variant) => variant.join(', ')).join(' | ')}`;

/** The totals are those of the whole, of which only a part may be `shown`. */
export function inventoryText(whole: Inventory, tabulate: Tabulate, shown: Omit<Inventory, 'omitted'> = whole): string {
  const { servers, own, shared, drift, problems } = shown;
  // Whoever cuts the rows of servers names the rest.
  const notesIn = (part: typeof shown): number => part.shared.length + part.drift.length + part.problems.length;
  const leftOut = notesIn(whole) - notesIn(shown);
  return joinParagraphs(
    totals(whole),
    servers.length > 0 && tabulate(['CLIENT', 'SERVER', 'SCOPE', 'COMMAND OR URL', 'NOTES'], servers.map(serverCells)),
    untrustedText(servers),
    own.length > 0 && tabulate(['OWN SERVER', 'FOR CLIENTS', 'COMMAND OR URL', 'WHY'], own.map(ownCells)),
    wholeListing('In several clients', shared.map(sharedLine)),
    wholeListing('Drift', drift.map(driftLine)),
    problemsText(problems),
    leftOut > 0 && `${leftOut} more are left out. Name a client to narrow the list.`,
    ...whole.omitted,
  );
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
  return joinParagraphs(rows, problemsText(problems));
}
