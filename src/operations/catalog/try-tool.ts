import { OWN_CLIENT } from '../../../plugins/client-names.ts';
import { readRecords } from '../../catalog/records.ts';
import { isToolShown, toolListsIn } from '../../catalog/tool-lists.ts';
import { UserError } from '../../core/errors.ts';
import { type JsonObject, mapStrings, stringAt, valueAt } from '../../core/json.ts';
import { isAbout, type ServerSelector } from '../../core/servers.ts';
import { printable } from '../../core/text.ts';
import type { Context } from '../../servers/context.ts';
import { loadServers } from '../../servers/load.ts';
import { recordOf } from '../../servers/pins.ts';
import { type CallResult, callTool } from './call.ts';
import { OwnCopies } from './own-copies.ts';

export interface ToolSelector extends ServerSelector {
  tool: string;
  /** The relay of a client's copy. Without it, a call goes to a separate copy. */
  relay?: string;
}

export interface ToolToTry {
  description: string;
  inputSchema: unknown;
  /** By the server's own word. Under the protocol, a tool that says nothing may be destructive. */
  effect: 'reads' | 'adds' | 'destroys' | 'unstated';
  /** False where the user's lists hide it, so that it cannot be called. */
  shown: boolean;
  /** The relay that was asked for, if it leads to a client's copy and takes calls. */
  relay: string | null;
}

function effectOf(annotations: unknown): ToolToTry['effect'] {
  const isDestructive = valueAt(annotations, 'destructiveHint');
  if (valueAt(annotations, 'readOnlyHint') === true) return 'reads';
  if (typeof isDestructive !== 'boolean') return 'unstated';
  return isDestructive ? 'destroys' : 'adds';
}

/** What it takes to make a form for a tool, as it was last listed. It starts nothing. */
export async function describeTool(context: Context, selector: ToolSelector): Promise<ToolToTry> {
  const { name, tool, client = null, project = null } = selector;
  const who = { name, client, project };
  const { servers, redactor } = await loadServers(context);
  const listed = recordOf(readRecords(context.stateDir, name).records, who)?.record.latest.tools;
  const definition = listed?.find((one) => printable(one.definition.name) === tool)?.definition;
  if (!definition) throw new UserError(`"${name}" does not list the tool "${tool}" any more.`);
  const namesakes = servers.filter((server) => server.name === name);
  const running = namesakes.find(({ relays }) => relays.some(({ relay }) => relay === selector.relay));
  const relay = running?.relays.find((one) => one.relay === selector.relay);
  const server = running ?? namesakes.find((candidate) => isAbout(candidate, who));
  return {
    description: redactor.text(printable(stringAt(definition, 'description') ?? '')),
    // Patterns would alter a choice or a default that only looks like a secret, and the call would then send that.
    inputSchema: mapStrings(valueAt(definition, 'inputSchema'), (text) => redactor.maskKnown(text)),
    effect: effectOf(valueAt(definition, 'annotations')),
    shown: isToolShown(definition.name, toolListsIn(server?.entry, who, context.userHome, server?.configured?.tools)),
    relay: relay?.logsCalls && relay.client !== OWN_CLIENT ? relay.relay : null,
  };
}

/** The user's own call. A separate copy ends with it, as it may hold a port or a lock that a client's copy needs. */
export async function tryTool(
  context: Context,
  { name, client, project, ...call }: ToolSelector & { arguments: JsonObject },
): Promise<CallResult & { ms: number }> {
  const caller = { client: client === OWN_CLIENT ? undefined : client, project };
  const copies = new OwnCopies();
  let ms = 0;
  const onAnswered = (took: number): void => {
    ms = took;
  };
  try {
    const where = { ...context, cwd: project ?? context.cwd, caller };
    return { ...(await callTool(where, { server: name, ...call, onAnswered }, 'user', copies)), ms };
  } finally {
    await copies.close();
  }
}
