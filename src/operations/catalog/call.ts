import { isToolShown } from '../../catalog/tool-lists.ts';
import { askRelay } from '../../control/client.ts';
import { UserError } from '../../core/errors.ts';
import { isObject, type JsonObject, mapStrings, stringAt } from '../../core/json.ts';
import { unknownName } from '../../core/unknown-name.ts';
import { type CallTarget, type Principal, resolveCallTarget, targetBehind } from '../../servers/call-target.ts';
import type { Context } from '../../servers/context.ts';
import { type Copy, isCallers } from '../../servers/copies/copy.ts';
import { findRunning } from '../../servers/copies/running.ts';
import { type KnownServer, type LoadedServers, loadServers } from '../../servers/load.ts';
import { matchesCommand } from '../../servers/processes/command-match.ts';
import { type Callable, NEVER, type OwnCopies } from './own-copies.ts';

export interface CallRequest {
  server: string;
  tool: string;
  arguments?: JsonObject;
  /** The relay of the copy that the user chose. */
  relay?: string;
  /** Hears how long the call itself took, without finding or ending a copy. */
  onAnswered?(ms: number): void;
}

/** The server's own result, with the secrets that we know masked. */
export interface CallResult {
  content: JsonObject[];
  structuredContent?: unknown;
  isError: boolean;
  /** What we have to say of the copy that answered. */
  note?: string;
}

const BESIDE_CLIENTS =
  'Your client runs this server itself, so call its tools directly. This call went to a separate copy, which has been ended.';
const AFRESH = 'This call went to a new copy. The one that took the earlier calls has ended, and its state with it.';

async function callOn(
  copy: Callable,
  { tool, arguments: given = {}, onAnswered }: CallRequest,
  { server, lists }: CallTarget,
  context: Context,
  { redactor }: LoadedServers,
): Promise<CallResult> {
  const listed = (await copy.listTools()).flatMap((definition) => stringAt(definition, 'name') ?? []);
  // An empty list may be a broken server's, and then the call itself says why.
  if (listed.length > 0 && !listed.includes(tool)) {
    const shown = listed.filter((name) => isToolShown(name, lists));
    throw unknownName(`tool of "${server.name}"`, tool, shown);
  }
  const progress = (message: string): void => context.progress(redactor.text(message));
  const startedAt = performance.now();
  const result = await copy.call({ name: tool, arguments: given }, { progress, signal: context.signal ?? NEVER });
  onAnswered?.(performance.now() - startedAt);
  // Patterns would alter look-alikes, such as the text of a file that is to be written back.
  return toResult(mapStrings(result, (text) => redactor.maskKnown(text)));
}

/** The caller's own copy, and a mark that changes whenever its client tries to connect the server. */
async function lookAtCallers(
  context: Context,
  known: LoadedServers,
  server: KnownServer,
): Promise<{ own?: Copy; mark: string }> {
  if (context.caller.pid === undefined) return { mark: '' };
  const { copiesOf, processes, callers } = await findRunning(context, known, [server]);
  const own = copiesOf(server).find(isCallers);
  const { command, args = [] } = server.configured ?? {};
  // A relay's command line ends in its server's, so one that was adopted meanwhile shows too.
  const alike = (callers ? processes.childrenOf(callers.process) : []).filter(
    ({ commandLine }) => command && matchesCommand(commandLine, command, args),
  );
  const pids = new Set([own?.process, ...alike].flatMap((process) => process?.pid ?? []));
  return { own, mark: JSON.stringify([[...pids], own?.log?.connection?.launchedAt]) };
}

/** Calls a tool on the chosen copy, or on the caller's own where a relay leads to it, and otherwise on one of ours. */
export async function callTool(
  context: Context,
  request: CallRequest,
  principal: Principal,
  copies: OwnCopies,
): Promise<CallResult> {
  const known = await loadServers(context);
  const target =
    request.relay === undefined
      ? resolveCallTarget(context, known, request.server, principal)
      : targetBehind(context, known, request.server, request.relay);
  const { server, lists } = target;
  if (!isToolShown(request.tool, lists))
    throw new UserError(`The user's config hides the tool "${request.tool}", so it was not called.`);
  const call = (copy: Callable): Promise<CallResult> => callOn(copy, request, target, context, known);

  const { own, mark } = await lookAtCallers(context, known, server);
  const relay = request.relay ?? (own?.relay?.logsCalls && own.relay.relay);
  if (relay) {
    await copies.end(server.name);
    return call({
      listTools: () =>
        askRelay(context, relay, 'list', { list: 'tools' }).then(
          ({ items }) => items,
          () => [],
        ),
      call: (params, asker) => askRelay(context, relay, 'call', params, asker),
    });
  }
  const isBeside = own?.isRunning === true && own.fault === undefined;
  const note = isBeside ? BESIDE_CLIENTS : copies.hasEnded(server.name) ? AFRESH : undefined;
  const isUnwanted = async (): Promise<boolean> =>
    isBeside || (await lookAtCallers(context, known, server)).mark !== mark;
  return { ...(await copies.use(context, server, isUnwanted, call)), note };
}

function toResult({ content, structuredContent, isError, resultType = 'complete' }: JsonObject): CallResult {
  if (resultType !== 'complete')
    throw new UserError('The tool wants more from its client than a call. Use it from a client that has the server.');
  return {
    content: Array.isArray(content) ? content.filter(isObject) : [],
    structuredContent,
    isError: isError === true,
  };
}
