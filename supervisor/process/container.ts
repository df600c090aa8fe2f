import { existsSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { attempt } from '../../src/core/attempt.ts';
import { isContainerEngine } from '../../src/core/containers.ts';
import type { Environment, StdioLaunch } from '../../src/core/servers.ts';
import { findProgram, interpreterOf } from '../../src/system/search-path.ts';

/** A container lives in its engine, not under us, so it is tracked by the id that the engine writes to a file. */
export interface Container {
  args: readonly string[];
  /** Undefined where the engine cannot write to our files. The container then has a label of its own. */
  idFile: string | undefined;
  /** Kills the container whose id is appended. Without `idFile`, its last word is the filter that finds the id. */
  kill: readonly string[];
}

const KILL_LIMIT_MS = 5000;
const TAKES_A_VALUE =
  /^(?:-[Hcl]|--(?:host|context|config|log-level|connection|url|namespace|tls(?:cacert|cert|key)))$/;

/** Under WSL the engine may be a Windows program: by its name, through a link, or behind a script. */
function runsOnWindowsSide(launch: StdioLaunch): boolean {
  if (process.platform !== 'linux') return false;
  const file = attempt(() => findProgram(launch.command, launch));
  if ([launch.command, file].some((path) => /\.exe$/i.test(path ?? ''))) return true;
  const script = file && interpreterOf(file) && attempt(() => readFileSync(file, 'utf8'));
  return /\b(?:docker|podman|nerdctl)\.exe\b/i.test(script ?? '');
}

export function containerOf(launch: StdioLaunch): Container | undefined {
  const { command, args, cwd } = launch;
  if (!isContainerEngine(command)) return undefined;
  const verb = args.findIndex((arg, index) => !arg.startsWith('-') && !TAKES_A_VALUE.test(args[index - 1] ?? ''));
  const run = args[verb] === 'container' ? verb + 1 : verb;
  if (args[run] !== 'run') return undefined;

  const kill = [command, ...args.slice(0, verb), 'kill'];
  if (runsOnWindowsSide(launch)) {
    // A name would not do: the entry may give its own, and that may be another window's container.
    const label = `mcp-manager.run=${crypto.randomUUID()}`;
    return { args: args.toSpliced(run + 1, 0, '--label', label), kill: [...kill, `label=${label}`], idFile: undefined };
  }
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

async function runEngine([command = '', ...args]: readonly string[], env: Environment): Promise<string> {
  const { execa } = await import('execa');
  const { stdout } = await execa(command, args, {
    env,
    extendEnv: false,
    reject: false,
    timeout: KILL_LIMIT_MS,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  return stdout ?? '';
}

async function killLabelled(kill: readonly string[], env: Environment): Promise<void> {
  const listed = await runEngine([...kill.slice(0, -2), 'ps', '--quiet', '--filter', ...kill.slice(-1)], env);
  const [id, ...others] = listed.match(/^[\da-f]{12,64}$/gm) ?? [];
  // Only one container has the label, so an engine that lists more has not applied the filter.
  if (id !== undefined && others.length === 0) await runEngine([...kill.slice(0, -1), id], env);
}

export async function killContainer(
  { idFile, kill }: Pick<Container, 'idFile' | 'kill'>,
  env: Environment,
): Promise<void> {
  if (idFile === undefined) return killLabelled(kill, env);
  const id = readContainerId(idFile);
  if (id === undefined) return;
  await runEngine([...kill, id], env);
  rmSync(idFile, { force: true });
}
