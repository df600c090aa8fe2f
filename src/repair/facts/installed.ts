// The programs on this machine, and how an entry comes to use one.
import { existsSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { variableIn } from '../../core/environment.ts';
import type { LaunchPatch } from '../../core/launch-patch.ts';
import { commandFile, copiesIn, installFolders, isInstallFolder, pathOf } from '../../servers/evidence/programs.ts';
import { canonical } from '../../system/folders.ts';
import { namesIn } from '../../system/glob.ts';
import { loginPath } from '../../system/login-shell.ts';
import { interpreterOf, pathFolders } from '../../system/search-path.ts';
import type { Fault } from './failure.ts';

export const isPython = (name: string): boolean => /^(?:python[\d.]*|py)$/.test(name);

function distinct(files: readonly string[]): string[] {
  const real = files.map(canonical);
  return files.filter((file, index) => real.indexOf(canonical(file)) === index);
}

/** Every copy of a program, the likeliest first. Any Python 3 stands for `python`. */
export async function installedCopies({ machine }: Fault, name: string): Promise<string[]> {
  // Windows keeps stubs there that only open its store.
  const folders = installFolders(machine, await loginPath(machine)).filter((folder) => !/WindowsApps/.test(folder));
  if (!isPython(name)) return distinct(copiesIn(folders, name));
  const versioned = folders.flatMap((folder) =>
    namesIn(folder)
      .filter((file) => /^python3\.\d+$/.test(file))
      .toReversed()
      .flatMap((file) => copiesIn([folder], file)),
  );
  const names = name === 'python' ? ['python3', 'python'] : [name, 'python3', 'python'];
  return distinct([...names.flatMap((each) => copiesIn(folders, each)), ...versioned]);
}

/** The entry's PATH with a folder in front. Without one of its own it gets the lasting part of the one that it has now. */
export function withFolder({ written, launch, machine }: Fault, folder: string): LaunchPatch {
  const key = Object.keys(written.env).find((name) => variableIn({ [name]: '' }, 'PATH') !== undefined) ?? 'PATH';
  const inherited = pathFolders({ PATH: pathOf(launch.env) }).filter(
    (each) => existsSync(each) && isInstallFolder(each, machine),
  );
  const rest = written.env[key]?.split(delimiter) ?? [...new Set(inherited)];
  return { env: { [key]: [folder, ...rest.filter((each) => each !== folder)].join(delimiter) } };
}

/** Starts this file as the command. A script such as npx also needs the Node beside it on PATH. */
export function startingWith(fault: Fault, file: string): LaunchPatch {
  const name = /\.cmd$/i.test(file) ? 'node' : interpreterOf(file);
  const [beside] = name && !name.includes('/') ? copiesIn([dirname(file)], name) : [];
  const reached = name && commandFile(name, fault.launch);
  const needsPath = beside && (!reached || canonical(reached) !== canonical(beside));
  return { command: file, ...(needsPath && withFolder(fault, dirname(file))) };
}

/** How the entry names a program: bare where its PATH leads there. */
export async function reachable(fault: Fault, name: string): Promise<string | undefined> {
  return commandFile(name, fault.launch) ? name : (await installedCopies(fault, name))[0];
}
