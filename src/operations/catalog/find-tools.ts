import { readRecords } from '../../catalog/records.ts';
import { rankTools, type Searchable } from '../../catalog/search.ts';
import { isToolShown, toolListsIn } from '../../catalog/tool-lists.ts';
import { unlessRefused } from '../../core/errors.ts';
import { stringAt } from '../../core/json.ts';
import { oneLine, truncate } from '../../core/text.ts';
import { estimateTokens } from '../../core/tokens.ts';
import { type CallTarget, type Principal, resolveCallTarget } from '../../servers/call-target.ts';
import type { Context } from '../../servers/context.ts';
import { type LoadedServers, loadServers } from '../../servers/load.ts';
import { recordOf } from '../../servers/pins.ts';

const MAX_DESCRIPTION_LENGTH = 200;

interface FoundTool {
  server: string;
  name: string;
  description: string;
  tokens: number;
  /** Whether this caller may reach it through a call of ours. */
  callable: boolean;
  inputSchema?: unknown;
}

/** The user can name any client, so a name that several have is within reach. */
function reachableAs(
  context: Context,
  known: LoadedServers,
  name: string,
  principal: Principal,
): CallTarget | undefined {
  const { caller } = context;
  const mayChoose = principal === 'user' && caller.client === undefined;
  const clients = mayChoose ? known.servers.flatMap((one) => (one.name === name && one.client) || []) : [];
  for (const client of [caller.client, ...clients]) {
    const target = unlessRefused(() =>
      resolveCallTarget({ ...context, caller: { ...caller, client } }, known, name, principal),
    );
    if (target) return target;
  }
  return undefined;
}

export interface FoundTools {
  tools: FoundTool[];
  matches: number;
  /** Servers whose tools have never been listed, by a client or a probe. */
  unlisted: string[];
}

export interface ToolQuery {
  query: string;
  limit?: number;
  schemas?: boolean;
}

/** Ranks the tools that servers last listed. It starts nothing. */
export async function findTools(
  context: Context,
  { query, limit = 10, schemas }: ToolQuery,
  principal: Principal,
): Promise<FoundTools> {
  const known = await loadServers(context);
  const { records } = readRecords(context.stateDir);
  const names = new Set([...known.servers, ...records.map(({ record }) => record)].map(({ name }) => name));
  const unlisted: string[] = [];
  const candidates = [...names].flatMap((server): (Searchable & { callable: boolean })[] => {
    const reachable = reachableAs(context, known, server, principal);
    const { record } =
      (reachable && recordOf(records, reachable.server)) ??
      records.find((stored) => stored.record.name === server) ??
      {};
    if (!record && reachable) unlisted.push(server);
    const entry = reachable?.server.entry ?? known.settings.servers[server];
    const { client = null, project = context.cwd } = context.caller;
    const lists = reachable?.lists ?? toolListsIn(entry, { client, project }, context.userHome);
    const accepted = new Set(record?.pinned.map(({ hash }) => hash));
    return (record?.latest.tools ?? [])
      .filter(
        ({ hash, definition }) =>
          isToolShown(definition.name, lists) && (entry?.pin !== 'enforce' || accepted.has(hash)),
      )
      .map(({ definition }) => ({ server, tool: definition, callable: reachable !== undefined }));
  });
  const ranked = await rankTools(candidates, query);
  const tools = ranked.slice(0, limit).map(({ server, tool, callable }) => {
    const description = oneLine(stringAt(tool, 'description') ?? '');
    const details = schemas
      ? { description, inputSchema: tool.inputSchema }
      : { description: truncate(description, MAX_DESCRIPTION_LENGTH) };
    return { server, name: tool.name, ...details, tokens: estimateTokens(tool), callable };
  });
  return known.redactor.data({ tools, matches: ranked.length, unlisted });
}
