// A path that leads nowhere, or that needs the right working directory.
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import type { LaunchPatch } from '../../core/launch-patch.ts';
import { commandFile, hasFolder } from '../../servers/evidence/programs.ts';
import { isFile, statOf } from '../../system/disk.ts';
import { canonical } from '../../system/folders.ts';
import type { Candidate } from '../candidate.ts';
import { type Fault, runsElsewhere, withArgument } from '../facts/failure.ts';
import { isPython, startingWith } from '../facts/installed.ts';
import { holderOf, meantPath, programIn, samePath } from '../facts/meant-path.ts';
import { directoryIndex, ownFolders, scriptOf, tiedFolders, workingFolder } from '../facts/project.ts';
import { missingModule } from '../facts/python.ts';

const MISSES_A_FILE =
  /ENOENT|EACCES|EROFS|No such file|not found|does not exist|(?:cannot|could not|couldn't|unable to|failed to) (?:find|open|load|read|spawn)|No module named|Read-only|Permission denied/i;

/** The server's own code or folder, with how the entry takes another path for it. */
function missingPart(fault: Fault): [typed: string, base: string, patch: (path: string) => LaunchPatch | false] | [] {
  const { launch, written, machine } = fault;
  const { command, args, cwd } = launch;
  const isFolder = (path: string): boolean => statOf(path)?.isDirectory() === true;
  if (written.cwd !== null && !isFolder(cwd)) {
    const typed = /[$~{]/.test(written.cwd) ? cwd : written.cwd;
    return [typed, machine.userHome, (path) => isFolder(path) && { cwd: path }];
  }
  if (hasFolder(command) && !commandFile(command, launch) && !existsSync(resolve(cwd, command)))
    return [command, cwd, (path) => isFile(path) && startingWith(fault, path)];
  const at = directoryIndex(fault);
  if (at !== undefined && !isFolder(workingFolder(fault)))
    return [args[at] ?? '', cwd, (path) => isFolder(path) && withArgument(fault, at, path)];
  const script = scriptOf(fault);
  if (!script || existsSync(script.path)) return [];
  return [script.typed, workingFolder(fault), (path) => isFile(path) && withArgument(fault, script.index, path)];
}

export function wrongPath(fault: Fault): Candidate[] {
  const [typed, base = '', patchFor] = missingPart(fault);
  const path = typed && meantPath(fault, typed, base);
  const patch = path && patchFor?.(path);
  if (!typed || !patch) return [];
  return [{ kind: isAbsolute(typed) ? 'wrong-path' : 'relative-path', summary: `Use the path ${path}.`, patch }];
}

/** Paths to data, in arguments and variables. */
export function dataPaths(fault: Fault): Candidate[] {
  const { written, launch, said } = fault;
  if (runsElsewhere(fault)) return [];
  const found: string[] = [];
  const corrected = (text: string): string => {
    const [, option = '', typed = ''] = /^(--[\w-]+=)?(.*)$/s.exec(text) ?? [];
    const isPath = /^(?:[./\\]|\w:[\\/])|^[\w./\\-]+\.\w+$/.test(typed) && !typed.includes('${');
    if (!isPath || existsSync(resolve(workingFolder(fault), typed))) return text;
    if (!said.includes(typed.replace(/^\.[\\/]/, '')) && !MISSES_A_FILE.test(said)) return text;
    const inTied = (): string | undefined =>
      tiedFolders(fault)
        .map((folder) => resolve(folder, typed))
        .find((path) => existsSync(path));
    const path = /^(?:[/\\]|\w:)/.test(typed) ? samePath(fault, typed) : inTied();
    if (path) found.push(path);
    return path ? option + path : text;
  };
  const skipped = [scriptOf(fault)?.index, directoryIndex(fault)];
  const args = written.args.map((arg, index) =>
    skipped.includes(index) || arg !== launch.args[index] ? arg : corrected(arg),
  );
  const variables = Object.entries(written.env).map(([name, value]) => [name, corrected(value)] as const);
  const env = Object.fromEntries(variables.filter(([name, value]) => value !== written.env[name]));
  const summary = `Use the path ${found.join(' and ')}.`;
  return found.length > 0 ? [{ kind: 'data-path', summary, patch: { args, env } }] : [];
}

/** A server that was only ever run from its own folder reads its files, its `.env` and its modules from there. */
export function ownDirectory(fault: Fault): Candidate[] {
  const { written, said, diagnosis } = fault;
  if (written.cwd !== null || directoryIndex(fault) !== undefined) return [];
  const readsDotenv = (folder: string): boolean => isFile(resolve(folder, '.env'));
  const missesFile = MISSES_A_FILE.test(said) || diagnosis.cause === 'bad-path';
  return ownFolders(fault)
    .filter((folder) => canonical(folder) !== canonical(fault.launch.cwd) && (missesFile || readsDotenv(folder)))
    .map((cwd) => ({ kind: 'working-directory', summary: `Start it in its own folder, ${cwd}.`, patch: { cwd } }));
}

/** A package's folder, given where its program belongs. */
export function folderForProgram(fault: Fault): Candidate[] {
  const { launch, written, program, said } = fault;
  const script = program === 'node' && /Cannot find module/.test(said) ? scriptOf(fault) : undefined;
  const file = programIn(script?.path ?? resolve(launch.cwd, launch.command));
  if (!file || !(script || hasFolder(launch.command))) return [];
  const patch = script ? withArgument(fault, script.index, file) : { command: 'node', args: [file, ...written.args] };
  return [{ kind: 'wrong-path', summary: `Start ${file}, the program of the package in that folder.`, patch }];
}

/** `npm start`, `uv run NAME` and `python -m NAME` name no path, and mean something only in their project. */
export function outsideProject(fault: Fault): Candidate[] {
  const { launch, written, program, said } = fault;
  const { args } = launch;
  const module = isPython(program) && args.includes('-m') ? args[args.indexOf('-m') + 1]?.split('.')[0] : undefined;
  if (module && missingModule(said)?.split('.')[0] === module) {
    const paths = ['', 'src'].flatMap((inner) => [module, `${module}.py`].map((name) => ({ inner, name })));
    const [folder] = paths.flatMap(({ inner, name }) => {
      const holder = holderOf(fault, join(inner, name));
      return holder ? [join(holder, inner)] : [];
    });
    if (!folder) return [];
    const env = { PYTHONPATH: [folder, written.env.PYTHONPATH ?? []].flat().join(delimiter) };
    return [{ kind: 'module-path', summary: `Have Python look for ${module} in ${folder}.`, patch: { env } }];
  }
  const runsScript = /^(?:p?npm|yarn|bun)$/.test(program) && args.some((arg) => /^(?:start|run)$/.test(arg));
  const manifest = runsScript ? 'package.json' : program === 'uv' && args[0] === 'run' && 'pyproject.toml';
  if (!manifest || written.cwd !== null || scriptOf(fault) || isFile(join(launch.cwd, manifest))) return [];
  if (args.some((arg) => /^(?:-C|--(?:prefix|dir|directory|project|cwd))(?:=|$)/.test(arg))) return [];
  const cwd = holderOf(fault, manifest);
  return cwd ? [{ kind: 'working-directory', summary: `Start it in its own folder, ${cwd}.`, patch: { cwd } }] : [];
}
