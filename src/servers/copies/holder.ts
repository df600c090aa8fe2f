import { OWN_CLIENT } from '../../../plugins/client-names.ts';
import type { Diagnosis } from '../../core/diagnosis.ts';
import { portIn } from '../../diagnosis/rules/resources.ts';
import { processReader } from '../../system/processes/reader.ts';
import type { Context } from '../context.ts';
import type { KnownServer } from '../load.ts';
import { matchesCommand, runningProgram } from '../processes/command-match.ts';
import type { ServerProcess } from '../processes/server-processes.ts';
import { type Copy, pidOf } from './copy.ts';
import { mayBeInUse } from './leftovers.ts';
import type { Running } from './running.ts';

/** Who has the port or the lock that a server could not get. */
export interface Holder {
  /** A copy of this very server that a live client uses, which nobody should be told to stop. */
  isWorkingCopy: boolean;
  /** A clause, as in "X holds port 80". */
  description: string;
  fix: string;
  /** Set where it is a server whose client is gone. */
  leftover?: ServerProcess;
}

interface LiveCopy {
  pid: number;
  owner: string;
  /** It runs the command of the server in question. */
  isSame: boolean;
}

function liveCopies({ name, configured, entry }: KnownServer, { found, known }: Running): LiveCopy[] {
  const relays = known.servers.flatMap((server) => server.relays);
  const { command, args = [] } = configured ?? entry ?? {};
  const isAlike = (line: string): boolean => Boolean(command && matchesCommand(line, command, args));
  const direct = [
    ...[...found.ofWindow].flatMap(([{ client }, running]) => running.map((it) => ({ ...it, owner: client?.name }))),
    ...found.ofOthers.map((it) => ({ ...it, owner: undefined })),
  ];
  return [
    ...direct.map(({ root, chain, entries, owner = 'a running client' }) => ({
      pid: root.pid,
      owner,
      isSame: entries.some((other) => other.name === name) || chain.some(({ commandLine }) => isAlike(commandLine)),
    })),
    ...relays.flatMap(({ pid, client, ...relay }) => {
      const isSame = relay.name === name || isAlike([relay.command, ...relay.args].join(' '));
      return pid === null ? [] : { pid, owner: client ?? 'a running client', isSame };
    }),
  ];
}

/** `own` is the copy that met the failure, where a client's did. */
export async function findHolder(
  context: Context,
  server: KnownServer,
  failure: Diagnosis,
  running: Running,
  own?: Copy,
): Promise<Holder | undefined> {
  if (failure.cause !== 'resource-in-use') return undefined;
  const port = portIn(failure);
  const listenersPid = port ? await processReader(context.platform).listenerOn(Number(port)) : undefined;
  const listener = listenersPid === undefined ? undefined : running.processes.get(listenersPid);
  const what = port ? `port ${port}` : 'its lock';
  const otherwise = port ? 'another port' : 'its own data folder or profile';
  const ownPid = own && pidOf(own);
  const holds = (pid: number, isSame: boolean): boolean =>
    listener ? running.processes.isWithin(listener.pid, pid) : isSame && pid !== ownPid;
  const live = liveCopies(server, running).find(({ pid, isSame }) => holds(pid, isSame));
  if (live) {
    const isOurs = live.owner === OWN_CLIENT;
    const description = `${isOurs ? 'the copy that mcp_call started' : `a server that ${live.owner} is using`} (pid ${live.pid}) holds ${what}`;
    const fix = isOurs
      ? `Try again in a few seconds, as ${description} and ends once the client tries to connect.`
      : `Give this one ${otherwise}, or use it in one window at a time, as ${description}.`;
    return { isWorkingCopy: live.isSame, description, fix };
  }
  const isNamesake = ({ name }: { name: string }): boolean => name === server.name;
  const orphan = running.found.leftovers.find(({ root, entries }) => holds(root.pid, entries.some(isNamesake)));
  const leftover = orphan && !(await mayBeInUse(orphan, running)) ? orphan : undefined;
  const culprit = leftover
    ? `the leftover copy whose client is gone (pid ${listener?.pid ?? leftover.root.pid})`
    : listener && `${runningProgram(listener.commandLine) || listener.name} (pid ${listener.pid})`;
  if (!culprit) return undefined;
  const fix = `Stop ${culprit}, which holds ${what}, or give the server ${otherwise}.`;
  return { isWorkingCopy: false, description: `${culprit} holds ${what}`, fix, leftover };
}
