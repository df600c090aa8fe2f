import { dirname, join } from 'node:path';
import { namesIn } from '../system/glob.ts';
import { askInstaller } from './ask.ts';
import { type PackageLaunch, withVersion } from './command.ts';

/** Without `site`, no code of any package runs. */
const WHERE = ['python', '-I', '-S', '-c', 'import os, sys; sys.stdout.buffer.write(os.fsencode(sys.executable))'];
const INSTALL_MS = 15 * 60_000;
const NO_OPTION = /^(?:--|--refresh|--reinstall|--upgrade|-U)$/;

/** The packages that uvx runs a command with. */
export interface UvEnvironment {
  version: string;
  /** Each as `name==version`, in order. */
  requirements: string[];
}

const normal = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '-');

function requirementsIn(root: string): string[] {
  const folders = [join(root, 'Lib'), ...namesIn(join(root, 'lib')).map((name) => join(root, 'lib', name))];
  const found = folders.flatMap((folder) => namesIn(join(folder, 'site-packages')));
  const requirements = found.flatMap((entry) => {
    const [, name, version] = /^(.+)-([^-]+)\.dist-info$/.exec(entry) ?? [];
    return name ? `${normal(name)}==${version}` : [];
  });
  return [...new Set(requirements)].sort();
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
  const requirements = python ? requirementsIn(dirname(dirname(python))) : [];
  const prefix = `${normal(name)}==`;
  const version = requirements.find((requirement) => requirement.startsWith(prefix))?.slice(prefix.length);
  return version === undefined ? undefined : { version, requirements };
}
