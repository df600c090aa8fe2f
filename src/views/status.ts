import { ownCommand } from '../config/own-command.ts';
import { groupBy } from '../core/group-by.ts';
import { count, oneLine } from '../core/text.ts';
import { describeService } from '../operations/supervision/services.ts';
import type { Status, StatusRow } from '../operations/supervision/status.ts';
import { memoryText, orDash, uptimeText } from './figures.ts';
import { problemsText, untrustedText } from './inventory.ts';
import { joinParagraphs, type Tabulate } from './layout.ts';
import { newServersText } from './new-servers.ts';
import { savingsText } from './savings.ts';
import { repeatsProcess, worstFirst } from './states.ts';

export function noServersText(problems: Status['problems']): string {
  return problems.length === 0 ? 'No MCP servers found.' : 'No MCP servers could be read.';
}

export function statusTotals(servers: readonly StatusRow[]): string {
  const tally = [...groupBy(worstFirst(servers), ({ state }) => state)].map(
    ([state, rows]) => `${rows.length} ${state}`,
  );
  return `${count(servers.length, 'server')}: ${tally.join(', ')}.`;
}

/** What there is to say of a row besides its figures. */
export function remarksOf(
  row: StatusRow,
): Partial<Record<'error' | 'fix' | 'lastDrop' | 'toolsChanged' | 'fallback', string>> {
  const { name, error, fix, lastFailure, retryInMs, toolsChanged, fallback, state } = row;
  const retry = state === 'dropped' && retryInMs !== null ? ` Restarting in ${Math.ceil(retryInMs / 1000)} s.` : '';
  return {
    ...(error !== null && { error: error + retry, fix: fix ?? undefined }),
    ...(fallback !== null && { fallback }),
    ...(error === null &&
      lastFailure &&
      fallback === null && { lastDrop: `${lastFailure.time} (${lastFailure.cause}): ${lastFailure.summary}` }),
    ...(toolsChanged !== null && {
      toolsChanged: `${toolsChanged}. The user accepts them with: ${ownCommand('pin', name)}`,
    }),
  };
}

function remarks(row: StatusRow): string[] {
  const { error, fix, lastDrop, toolsChanged, fallback } = remarksOf(row);
  return [
    error && `${error} Fix: ${fix}`,
    fallback,
    lastDrop && `last dropped at ${lastDrop}`,
    toolsChanged && `its tools differ from the pinned ones: ${toolsChanged}`,
  ].flatMap((remark) => (remark ? oneLine(`${row.name}${row.client ? ` (${row.client})` : ''}: ${remark}`) : []));
}

function unusedText(servers: readonly StatusRow[]): string {
  const names = [...new Set(servers.flatMap(({ costlyAndUnused, name }) => (costlyAndUnused ? oneLine(name) : [])))];
  return names.length === 0
    ? ''
    : `Costly, with no calls on record: ${names.join(', ')}. Consider hiding tools, or taking them out of the client.`;
}

export interface StatusStyle {
  tabulate: Tabulate;
  paint?(state: StatusRow['state'], text: string): string;
  /** Takes the place of the totals. */
  heading?: string;
  /** How the reader supervises the new servers, where that is not by a command. */
  adoptNew?: string;
}

export function statusText({ servers, savings, newServers, services, problems }: Status, style: StatusStyle): string {
  const { tabulate, paint = (_state, text) => text, heading } = style;
  const sorted = worstFirst(servers);
  const identityOf = ({ name, client }: StatusRow): string => JSON.stringify([name, client]);
  const showsProjects = new Set(servers.map(identityOf)).size < servers.length;
  const columns: Record<string, (row: StatusRow) => string> = {
    SERVER: ({ name }) => oneLine(name),
    CLIENT: ({ client }) => oneLine(client ?? '-'),
    STATE: ({ state, enabled, untrusted }) =>
      paint(state, `${state}${!enabled ? ' (disabled)' : untrusted ? ' (untrusted folder)' : ''}`),
    PID: ({ pid, sharedBy }) => `${orDash(pid)}${sharedBy === null ? '' : ` (shared by ${sharedBy})`}`,
    UPTIME: ({ uptimeMs }) => orDash(uptimeMs, uptimeText),
    RESTARTS: ({ relay, restarts }) => orDash(relay === null ? null : restarts),
    LATENCY: ({ latencyMs }) => orDash(latencyMs, (ms) => `${ms.toFixed(1)} ms`),
    MEMORY: (row) => (repeatsProcess(row, sorted) ? 'shared' : orDash(row.memoryBytes, memoryText)),
    TOKENS: ({ tokens }) => orDash(tokens),
    CALLS: ({ calls }) => orDash(calls),
    ...(showsProjects && { PROJECT: ({ project }) => oneLine(project ?? '-') }),
  };
  const rows = sorted.map((row) => Object.values(columns).map((cell) => cell(row)));
  return joinParagraphs(
    heading ?? (servers.length === 0 ? noServersText(problems) : statusTotals(servers)),
    rows.length > 0 && tabulate(Object.keys(columns), rows),
    [...new Set(sorted.flatMap(remarks))].join('\n'),
    untrustedText(servers),
    unusedText(servers),
    savingsText(savings),
    newServersText(newServers, style.adoptNew),
    services.map((service) => `Service ${oneLine(describeService(service))}`).join('\n'),
    problemsText(problems),
  );
}
