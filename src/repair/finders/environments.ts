// A Python that is not the one which has the server's modules.
import { readlinkSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { attempt } from '../../core/attempt.ts';
import { programOf } from '../../packages/program.ts';
import { commandFile, hasFolder } from '../../servers/evidence/programs.ts';
import { isFile, readText } from '../../system/disk.ts';
import { canonical, isWithin } from '../../system/folders.ts';
import { existingPaths, namesIn } from '../../system/glob.ts';
import { MANAGED_ENVIRONMENTS } from '../../system/install-folders.ts';
import { interpreterOf } from '../../system/search-path.ts';
import type { Candidate, Effect } from '../candidate.ts';
import type { Fault } from '../facts/failure.ts';
import { installedCopies, isPython } from '../facts/installed.ts';
import { foldersAbove, scriptOf, tiedFolders } from '../facts/project.ts';
import { holdsModule, missingModule, prefixOf, pythonIn, sitePackages } from '../facts/python.ts';
import { installedRuntimes } from './runtimes.ts';

const MAX_OFFERED = 2;
const SETTINGS = 'pyvenv.cfg';

const environmentsIn = (folder: string): string[] =>
  namesIn(folder)
    .map((name) => join(folder, name))
    .filter((path) => isFile(join(path, SETTINGS)) || isFile(join(path, 'conda-meta/history')));

/** The Python that the entry starts, itself or by a script's first line. It may not exist. */
function pythonOf({ program, launch }: Fault): { python: string; script?: string } | undefined {
  const { command, cwd } = launch;
  const file = commandFile(command, launch);
  if (isPython(program)) return { python: file ?? (hasFolder(command) ? resolve(cwd, command) : command) };
  const name = file && interpreterOf(file);
  return name && isPython(programOf(name)) ? { python: commandFile(name, launch) ?? name, script: file } : undefined;
}

const startedBy = ({ written }: Fault, command: string, script?: string) => ({
  command,
  ...(script && { args: [script, ...written.args] }),
});

export async function otherEnvironment(fault: Fault): Promise<Candidate[]> {
  const { python, script } = pythonOf(fault) ?? {};
  if (!python) return [];
  const module = missingModule(fault.said);
  const isGone = hasFolder(python) && !isFile(python);
  if (!module && !isGone && isFile(python)) return [];
  const has = (prefix: string): boolean => !module || sitePackages(prefix).some((site) => holdsModule(site, module));
  const beside = isGone ? foldersAbove(fault, prefixOf(python)).slice(0, 1) : [];
  // Several servers in one repository often share an environment at its top.
  const code = module && (script ?? scriptOf(fault)?.path);
  const above = code ? foldersAbove(fault, code).filter((folder) => isWithin(folder, fault.machine.userHome)) : [];
  const own = [...new Set([...beside, ...tiedFolders(fault), ...above])].flatMap(environmentsIn).filter(has);
  const managed = module
    ? MANAGED_ENVIRONMENTS.flatMap((each) => existingPaths(join(fault.machine.userHome, each)))
    : [];
  const installed = module && own.length === 0 ? await installedCopies(fault, 'python') : [];
  // In someone else's environment, a module of a name such as `server` may be anything.
  const isInstalledIn = (prefix: string): boolean =>
    has(prefix) && !/^(?:src|app|main|server|utils?|config|tests?|lib)(?:\.|$)/.test(module ?? '');
  const others = [
    ...own.flatMap((prefix) => pythonIn(prefix) ?? []),
    ...installed.filter((file) => isInstalledIn(prefixOf(file)) && canonical(file) !== canonical(python)),
    ...managed.filter(isInstalledIn).flatMap((prefix) => pythonIn(prefix) ?? []),
  ];
  return [...new Set(others)]
    .filter((file) => dirname(file) !== dirname(python) || installed.includes(file))
    .slice(0, MAX_OFFERED)
    .map((file) => ({
      kind: 'python-environment',
      summary: `Start it with ${file}, ${module ? `which has ${module}` : "its project's own Python"}.`,
      patch: startedBy(fault, file, script),
    }));
}

/** The link by which an environment leaves its own folder for the Python that it was made from. */
function outwardLink(python: string, hops = 5): string | undefined {
  const target = attempt(() => resolve(dirname(python), readlinkSync(python)));
  if (!target || hops === 0) return undefined;
  return dirname(target) === dirname(python) ? outwardLink(target, hops - 1) : python;
}

function relink(link: string, settings: string, python: string): Effect {
  return {
    description: `Points the link ${link}, and "home" in ${settings}, at ${python}.`,
    edits: [
      { file: settings, edit: (text) => text.replace(/^home *=.*/m, () => `home = ${dirname(python)}`) },
      { file: link, part: 'link', edit: () => python },
    ],
  };
}

/** An environment outlives the Python that it was made from. Its modules fit any other of the same minor version. */
export async function orphanedEnvironment(fault: Fault): Promise<Candidate[]> {
  const { python, script } = pythonOf(fault) ?? {};
  if (!python || !hasFolder(python)) return [];
  const settings = join(prefixOf(python), SETTINGS);
  const series = /^version(?:_info)? *= *(\d+\.\d+)/m.exec(readText(settings) ?? '')?.[1];
  // On Windows the environment has a program of its own, which looks for that Python.
  if (!series || (isFile(python) && !/No Python at|did not find executable/.test(fault.said))) return [];
  const runtimes = await installedRuntimes(fault, 'python');
  const same = runtimes.find(({ version }) => version.startsWith(`${series}.`));
  const link = outwardLink(python);
  if (same && link) {
    const summary = `Give its environment Python ${same.version} in place of the one that is gone.`;
    return [{ kind: 'orphaned-environment', summary, effect: relink(link, settings, canonical(same.file)) }];
  }
  const other = same ?? runtimes[0];
  const modules = sitePackages(prefixOf(python));
  if (!other || modules.length === 0) return [];
  const env = { PYTHONPATH: [fault.written.env.PYTHONPATH ?? [], modules].flat().join(delimiter) };
  const summary = `Start it with ${other.file} and the modules of its environment, whose own Python is gone.`;
  return [{ kind: 'orphaned-environment', summary, patch: { ...startedBy(fault, other.file, script), env } }];
}
