import { existsSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment, StdioLaunch } from '../../src/core/servers.ts';

/** A container lives in its engine, not under us, so it is tracked by the id that the engine writes to a file. */
export interface Container {
  args: readonly string[];
  idFile: string;
  /** Kills the container whose id is appended. */
  kill: readonly string[];
}

const KILL_LIMIT_MS = 5000;
const ENGINE = /(?:^|[\\/])(?:docker|podman|nerdctl)(?:\.exe)?$/i;
const TAKES_A_VALUE =
  /^(?:-[Hcl]|--(?:host|context|config|log-level|connection|url|namespace|tls(?:cacert|cert|key)))$/;

export function containerOf({ command, args, cwd }: StdioLaunch): Container | undefined {
  if (!ENGINE.test(command)) return undefined;
  const verb = args.findIndex((arg, index) => !arg.startsWith('-') && !TAKES_A_VALUE.test(args[index - 1] ?? ''));
  const run = args[verb] === 'container' ? verb + 1 : verb;
  if (args[run] !== 'run') return undefined;

  const kill = [command, ...args.slice(0, verb), 'kill'];
  const own = args.findIndex((arg) => /^--cidfile(?:=|$)/.test(arg));
  if (own !== -1) {
    const idFile = resolve(cwd, args[own]?.slice('--cidfile='.length) || (args[own + 1] ?? ''));
    // A file that is there already names someone else's container, and the engine will refuse to start.
    return existsSync(idFile) ? undefined : { args, kill, idFile };
  }
  const idFile = join(tmpdir(), `mcp-manager-${crypto.randomUUID()}.cid`);
  return { args: args.toSpliced(run + 1, 0, '--cidfile', idFile), kill, idFile };
}

function readContainerId(idFile: string): string | undefined {
  try {
    return readFileSync(idFile, 'utf8').trim() || undefined;
  } catch {
    // The engine never got as far as making one.
    return undefined;
  }
}

export async function killContainer(
  { idFile, kill }: Pick<Container, 'idFile' | 'kill'>,
  env: Environment,
): Promise<void> {
  const id = readContainerId(idFile);
  if (id === undefined) return;
  const { execa } = await import('execa');
  const [command = '', ...args] = kill;
  await execa(command, [...args, id], {
    env,
    extendEnv: false,
    reject: false,
    timeout: KILL_LIMIT_MS,
    stdio: 'ignore',
  });
  rmSync(idFile, { force: true });
}
