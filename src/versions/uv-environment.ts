import { dirname, join } from 'node:path';
import { packagesIn, projectName } from '../packages/python.ts';
import { readRunnerInstall } from '../packages/runner-install.ts';
import { ancestors, isFile } from '../system/disk.ts';
import { askInstaller } from './ask.ts';
import { type PackageLaunch, withVersion } from './command.ts';

/** Without `site`, no code of any package runs. */
const WHERE = ['python', '-I', '-S', '-c', 'import os, sys; sys.stdout.buffer.write(os.fsencode(sys.executable))'];
const INSTALL_MS = 15 * 60_000;
const NO_OPTION = /^(?:--|--refresh|--reinstall|--upgrade|-U)$/;

/** The packages that uvx runs a command with. */
export interface UvEnvironment {
  root: string;
  version: string;
  /** Each as `name==version`, in order. */
  requirements: string[];
}

function environmentAt(root: string, name: string): UvEnvironment | undefined {
  const installed = packagesIn(root);
  const version = installed.find((one) => one.name === projectName(name))?.version;
  const requirements = [...new Set(installed.map((one) => `${one.name}==${one.version}`))].sort();
  return version === undefined ? undefined : { root, version, requirements };
}

/** The one that a relay starts without asking uv, while it does. */
function rememberedEnvironment({ launch, called, stateDir }: PackageLaunch): UvEnvironment | undefined {
  const own = Object.keys(readRunnerInstall(launch, stateDir)?.stamps ?? {}).find((path) =>
    path.endsWith('.dist-info'),
  );
  const root = own && ancestors(own).find((folder) => isFile(join(folder, 'pyvenv.cfg')));
  return root ? environmentAt(root, called.name) : undefined;
}

/** Asks uv, which starts no server. `offline` gives what it last resolved. Undefined where it cannot install that. */
export async function uvEnvironment(
  { launch, called }: PackageLaunch,
  network: 'offline' | 'online',
  signal?: AbortSignal,
): Promise<UvEnvironment | undefined> {
  const { at, commandAt, wanted, name } = called;
  const words = wanted === 'latest' ? withVersion(called, launch.args, 'latest') : launch.args;
  const own = words.slice(0, commandAt).filter((word) => !NO_OPTION.test(word));
  const start = own.findIndex((word) => word.startsWith('-'));
  const options = start === -1 ? [] : own.slice(start).filter((word) => word !== '--offline');
  const from = at === commandAt ? ['--from', words[at] ?? name] : [];
  const asksAnew = wanted === 'latest' || launch.args.slice(0, commandAt).includes('--refresh');
  const isOffline = network === 'offline' || own.includes('--offline');
  const reach = isOffline ? ['--offline'] : asksAnew ? ['--refresh-package', name] : [];
  const args = ['tool', 'run', ...options, ...reach, ...from, ...WHERE];
  const python = await askInstaller(launch, 'uv', args, {
    signal,
    timeoutMs: isOffline ? undefined : INSTALL_MS,
  }).catch(() => undefined);
  return python ? environmentAt(dirname(dirname(python)), name) : undefined;
}

/** What an ordinary start has just run. */
export async function presentEnvironment(subject: PackageLaunch): Promise<UvEnvironment | undefined> {
  return rememberedEnvironment(subject) ?? uvEnvironment(subject, 'offline');
}
