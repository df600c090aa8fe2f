import { readdir, readFile, readlink } from 'node:fs/promises';

const LISTENING = '0A';

export interface PortHolder {
  pid: number;
  program: string;
}

// Processes come and go, and most belong to other users.
const read = (file: string): Promise<string> => readFile(file, 'utf8').catch(() => '');
const list = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

/** The process that listens on a local port. Only Linux tells. */
export async function portHolder(port: number, platform: NodeJS.Platform): Promise<PortHolder | undefined> {
  if (platform !== 'linux') return undefined;
  const table = (await read('/proc/net/tcp')) + (await read('/proc/net/tcp6'));
  const sockets = table.split('\n').flatMap((row) => {
    const [, local = '', , state, , , , , , inode] = row.trim().split(/\s+/);
    return state === LISTENING && Number.parseInt(local.split(':')[1] ?? '', 16) === port ? `socket:[${inode}]` : [];
  });
  const pids = sockets.length === 0 ? [] : (await list('/proc')).filter((name) => /^\d+$/.test(name));
  for (const pid of pids) {
    const descriptors = await list(`/proc/${pid}/fd`);
    const targets = await Promise.all(descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => '')));
    if (targets.some((target) => sockets.includes(target))) {
      return { pid: Number(pid), program: (await read(`/proc/${pid}/cmdline`)).split('\0')[0] ?? '' };
    }
  }
  return undefined;
}
