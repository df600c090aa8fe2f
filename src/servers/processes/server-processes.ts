import type { ConfiguredServer } from '../../core/client-entries.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { procLink } from '../../system/processes/proc.ts';
import type { HostProcess } from '../../system/processes/row.ts';
import type { ClientWindow } from './client-windows.ts';
import { matchesCommand, runningProgram } from './command-match.ts';
import type { ProcessList } from './process-list.ts';

const OUR_PROGRAM = /^(?:mcp-manager|service-keeper|share-host)$/;
/** A program or script whose own name, or whose package's, says what it is. */
const NAMED_MCP =
  /^(?:(?:\S*(?:node|python[\d.]*|bun|deno)|npm exec|\S*uv tool uvx) (?:-\S+ )*)?\S*?(?:\bmcp\b|mcp_|_mcp|modelcontextprotocol)[^\s/]*(?:\/(?:[\w.-]+\/){0,2}[\w.-]+)?(?: |$)/;

/** An entry of a client's file, with its command as that client would fill it in. */
export interface Launched {
  entry: ConfiguredServer;
  launch: Pick<StdioLaunch, 'command' | 'args' | 'env'>;
}

/** A stdio server's process, with the wrappers around it. */
export interface ServerProcess {
  /** What its client started. */
  root: HostProcess;
  /** The root, and all down to the server itself. */
  chain: HostProcess[];
  /** The entries that it may have been started from. */
  entries: ConfiguredServer[];
  /** Where its stdin leads, on Linux. */
  input: string | undefined;
}

export interface ServerProcesses {
  /** What each window runs on a pipe, other than our own programs. */
  ofWindow: Map<ClientWindow, ServerProcess[]>;
  /** Known commands, run by a program that we do not recognise as a client. */
  ofOthers: ServerProcess[];
  /** Servers whose client is gone. */
  leftovers: ServerProcess[];
}

const isOurs = ({ commandLine }: HostProcess): boolean =>
  OUR_PROGRAM.test(runningProgram(commandLine)) ||
  /[\\/]mcp-manager(?:\.c[jm][sd])?"? (?:run|serve)\b|mcp-manager-(?:watchdog|waiter)/.test(commandLine);

/** Entries with one command differ in their variables, which macOS does not show. */
function entriesFor(
  processes: ProcessList,
  chain: readonly HostProcess[],
  launched: readonly Launched[],
): ConfiguredServer[] {
  const alike = launched.filter(({ launch }) =>
    chain.some(({ commandLine }) => matchesCommand(commandLine, launch.command, launch.args)),
  );
  const env = alike.length > 1 && chain[0] ? processes.environmentOf(chain[0]) : undefined;
  const agreeing = alike.filter(({ launch }) =>
    Object.entries(launch.env).every(([name, value]) => value === undefined || env?.[name] === value),
  );
  const most = Math.max(...agreeing.map(({ entry }) => Object.keys(entry.env).length));
  const best = env ? agreeing.filter(({ entry }) => Object.keys(entry.env).length === most) : [];
  return (best.length > 0 ? best : alike).map(({ entry }) => entry);
}

/** Whether this window would load the entry. */
export function loads({ client, project }: ClientWindow, entry: ConfiguredServer): boolean {
  const isItsClient = !client || entry.client === client.id || entry.alsoReadBy.includes(client.id);
  return isItsClient && (entry.project === null || project === undefined || entry.project === project);
}

/** Finds the servers among the processes, and whose they are. */
export function findServerProcesses(
  processes: ProcessList,
  windows: readonly ClientWindow[],
  launched: readonly Launched[],
): ServerProcesses {
  const found: ServerProcesses = { ofWindow: new Map(windows.map((it) => [it, []])), ofOthers: [], leftovers: [] };
  const windowsByPid = new Map(windows.map((window) => [window.process.pid, window]));
  for (const root of processes.all) {
    if (root.commandLine === '' || processes.outermost(root) !== root || windowsByPid.has(root.pid)) continue;
    const window = windowsByPid.get(root.parent);
    const input = procLink(root.pid, 'fd/0');
    // A stdio server reads from a pipe, where a program that was started by hand has a terminal.
    const readsPipe = input === undefined ? undefined : /^(?:pipe|socket):/.test(input);
    if (readsPipe === false || !(window || processes.isUsers(root))) continue;
    const chain = processes.throughWrappers(root);
    const parent = processes.get(root.parent);
    if (!window && [...chain, parent ?? root].some(isOurs)) continue;
    const loaded = window ? launched.filter(({ entry }) => loads(window, entry)) : launched;
    const entries = entriesFor(processes, chain, loaded);
    // An entry that is not known to be ours can still start a manager or a relay, as through a shell.
    if (chain.some(isOurs) && entries.every(({ supervised }) => supervised)) continue;
    const server = { root, chain, entries, input };
    if (window) found.ofWindow.get(window)?.push(server);
    else if (!processes.isOrphan(root)) {
      if (entries.length > 0) found.ofOthers.push(server);
    } else if (entries.length > 0 || (readsPipe && chain.some(({ commandLine }) => NAMED_MCP.test(commandLine))))
      found.leftovers.push(server);
  }
  return found;
}
