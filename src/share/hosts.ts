import { spawn } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join, parse } from 'node:path';
import { prepareRegistry, type RelayAddress, registryFolder, relayAddress, unregister } from '../control/address.ts';
import { FOR_OUR_NODE } from '../core/environment.ts';
import { codeOf, UserError } from '../core/errors.ts';
import { ONE_ARENA } from '../system/allocator.ts';
import { bundleFile } from '../system/bundles.ts';
import { withProcessLock } from '../system/locks.ts';

/** With the rest of a host's id, this is as long as a socket's name may be. */
const KEY_LENGTH = 12;
const START_WAIT_MS = 30_000;

/** A host's socket lies among the relays', under a name that is no relay's. */
export function hostAddress(stateDir: string, host: string, platform = process.platform): RelayAddress {
  return relayAddress(registryFolder(stateDir, platform), host, platform);
}

/** Undefined where nothing listens. The file of a host that was killed is cleared away. */
export function connectToHost({ file, endpoint }: RelayAddress): Promise<Socket | undefined> {
  return new Promise((resolve) => {
    const socket = connect(endpoint, () => resolve(socket));
    socket.once('error', (error) => {
      if (codeOf(error) === 'ECONNREFUSED' || codeOf(error) === 'ENOENT') unregister(file);
      resolve(undefined);
    });
  });
}

export const forgetHost = (stateDir: string, host: string): void => unregister(hostAddress(stateDir, host).file);

interface FoundHost {
  host: string;
  socket: Socket;
}

/** Where a relay finds the hosts that run one launch. There are several only for clients that cannot share a process. */
export interface Hosts {
  /** A running host that is not among `avoided`, or else a new one. */
  find(avoided: ReadonlySet<string>): Promise<FoundHost>;
  /** Keeps others from joining a host that does not answer. */
  forget(host: string): void;
}

/** Resolves once it listens. */
function startHost({ file, endpoint }: RelayAddress): Promise<void> {
  const script = bundleFile('share-host');
  const argv = [process.execPath, '--max-semi-space-size=1', script, file, endpoint];
  // The shell leaves at once, so that a client which ends all that descends from its relay does not find the host.
  const [command = '', ...args] = process.platform === 'win32' ? argv : ['/bin/sh', '-c', '"$@" &', 'sh', ...argv];
  const child = spawn(command, args, {
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
    cwd: parse(script).root,
    env: { [ONE_ARENA.name]: ONE_ARENA.value, ...process.env, ...FOR_OUR_NODE },
    windowsHide: true,
  });
  child.unref();
  let timer: NodeJS.Timeout;
  return new Promise<void>((resolve, reject) => {
    const fail = (): void => reject(new UserError('Its host process did not start.'));
    timer = setTimeout(fail, START_WAIT_MS);
    child.on('error', reject);
    child.stdout.once('data', () => resolve()).once('close', fail);
  }).finally(() => {
    clearTimeout(timer);
    child.stdout.destroy();
  });
}

/** Whether two hosts run one launch, and so serve the same connections. */
export const runSameLaunch = (host: string, other: string): boolean => other.startsWith(host.slice(0, KEY_LENGTH + 1));

export function hostsOf(stateDir: string, key: string): Hosts {
  const prefix = `s${key.slice(0, KEY_LENGTH)}-`;
  const running = async (folder: string, avoided: ReadonlySet<string>): Promise<FoundHost | undefined> => {
    const names = readdirSync(folder).filter((name) => name.startsWith(prefix) && name.endsWith('.sock'));
    for (const host of names.sort().map((name) => parse(name).name)) {
      const socket = avoided.has(host) ? undefined : await connectToHost(hostAddress(stateDir, host));
      if (socket) return { host, socket };
    }
    return undefined;
  };
  const started = async (): Promise<FoundHost> => {
    const host = prefix + Math.random().toString(36).slice(2, 7);
    const address = hostAddress(stateDir, host);
    await startHost(address);
    const socket = await connectToHost(address);
    if (!socket) throw new UserError('Its host process ended as it started.');
    return { host, socket };
  };
  return {
    async find(avoided) {
      const folder = prepareRegistry(stateDir, process.platform);
      const startUnlessRunning = async (): Promise<FoundHost> => (await running(folder, avoided)) ?? started();
      return (
        (await running(folder, avoided)) ?? withProcessLock(join(folder, prefix), START_WAIT_MS, startUnlessRunning)
      );
    },
    forget: (host) => forgetHost(stateDir, host),
  };
}
