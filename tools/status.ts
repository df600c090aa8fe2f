import * as z from 'zod';
import type { ServerSelector } from '../src/core/servers.ts';
import { count, oneLine } from '../src/core/text.ts';
import { type Status, type StatusRow, status } from '../src/operations/supervision/status.ts';
import type { Context } from '../src/servers/context.ts';
import { uptimeText } from '../src/views/figures.ts';
import { joinParagraphs } from '../src/views/layout.ts';
import { ADOPT_NEW_BY_TOOL, newServersText } from '../src/views/new-servers.ts';
import { savingsText } from '../src/views/savings.ts';
import { worstFirst } from '../src/views/states.ts';
import { noServersText, remarksOf, statusText, statusTotals } from '../src/views/status.ts';
import { ofNote, omission, unaligned, withinBudget } from './shared/budget.ts';
import { defineTool, LOCAL_READ, scopeInput, type ToolAnswer } from './shared/tool.ts';

const MAX_TROUBLED = 5;

/** `isDetailed` adds what only a question about one server needs. */
function brief(row: StatusRow, isOwn: boolean, isDetailed: boolean): object {
  const { name, client, project, state, pid, restarts, latencyMs, lastSeen, memoryBytes, uptimeMs, tokens, calls } =
    row;
  return {
    name,
    ...((isDetailed || !isOwn) && { client, project }),
    state,
    ...(row.state !== 'unsupervised' && !row.supervised && { supervised: false }),
    ...{ pid, uptime: uptimeMs && uptimeText(uptimeMs), memoryBytes, tokens, calls },
    ...(isDetailed ? { restarts, latencyMs, lastSeen } : ofNote({ restarts })),
    ...ofNote({ costlyAndUnused: row.costlyAndUnused, disabled: !row.enabled, sharedBy: row.sharedBy }),
    ...ofNote({ untrusted: row.untrusted }),
    ...remarksOf(row),
  };
}

/** What the caller's window runs, and what its client has for it and does not run. */
function ownRows(servers: readonly StatusRow[], { caller }: Context): StatusRow[] {
  const running = new Set(servers.flatMap(({ isCallers, name }) => (isCallers ? name : [])));
  const isForIt = ({ client, project, name }: StatusRow): boolean =>
    (caller.client === undefined || client === caller.client) &&
    (project ?? caller.project) === caller.project &&
    !running.has(name);
  return servers.filter((row) => row.isCallers || (row.clientPid === null && isForIt(row)));
}

function othersLine(others: readonly StatusRow[]): string | undefined {
  if (others.length === 0) return undefined;
  const windows = new Set(others.flatMap(({ clientPid }) => clientPid ?? [])).size;
  const where = windows > 0 ? `In ${count(windows, 'other window')} and elsewhere` : 'Elsewhere';
  const troubled = worstFirst(others.filter(({ error }) => error !== null)).slice(0, MAX_TROUBLED);
  const named = troubled
    .map(({ name, state, client, project }) => `${name} is ${state} (${project ?? client})`)
    .join('; ');
  return oneLine(
    `${where}, ${statusTotals(others)} ${named && `${named}. `}Give a name, client or project to list them.`,
  );
}

function answer(result: Status, context: Context, { name, client, project }: Partial<ServerSelector>): ToolAnswer {
  const own = new Set(ownRows(result.servers, context));
  const isNarrowed = (name ?? client ?? project) !== undefined;
  const rest = result.servers.filter((row) => !own.has(row));
  const isOwnOnly = !isNarrowed && own.size > 0;
  const listed = [...worstFirst([...own]), ...(isOwnOnly ? [] : worstFirst(rest))];
  const others = isOwnOnly ? othersLine(rest) : undefined;
  const heading =
    listed.length === 0 ? noServersText(result.problems) : `${isOwnOnly ? 'Your window, ' : ''}${statusTotals(listed)}`;
  const { services, dashboard } = result;
  const savings = savingsText(result.savings);
  const newServers = newServersText(result.newServers, ADOPT_NEW_BY_TOOL);
  return withinBudget({ servers: listed, problems: result.problems }, ({ servers, problems }) => {
    const omitted = omission(listed.slice(servers.length));
    const text = statusText(
      { ...result, servers, problems },
      { tabulate: unaligned, heading, adoptNew: ADOPT_NEW_BY_TOOL },
    );
    const rows = servers.map((row) => brief(row, isOwnOnly, name !== undefined));
    return {
      text: joinParagraphs(text, omitted, others, dashboard && `Dashboard: ${dashboard}`),
      data: {
        summary: heading,
        servers: rows,
        ...ofNote({ omitted, others, savings, newServers, services, problems, dashboard }),
      },
    };
  });
}

export const statusTool = defineTool({
  name: 'mcp_status',
  description:
    "Live state of your window's MCP servers, and others in brief: faults, memory, tokens, calls. Starts nothing.",
  input: { name: z.string().optional(), ...scopeInput },
  annotations: LOCAL_READ,
  run: async (input, context) => answer(await status(context, input), context, input),
});
