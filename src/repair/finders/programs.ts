// A program that the entry does not reach, and that is installed all the same.
import { existsSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import { programOf } from '../../packages/program.ts';
import { commandFile, copiesIn, hasFolder } from '../../servers/evidence/programs.ts';
import { existingPaths } from '../../system/glob.ts';
import { interpreterOf } from '../../system/search-path.ts';
import type { Candidate } from '../candidate.ts';
import { type Fault, firstMatch } from '../facts/failure.ts';
import { installedCopies, isPython, startingWith, withFolder } from '../facts/installed.ts';

const MAX_COPIES = 2;
/** Under these names, any copy runs the same server. */
const RUNTIME =
  /^(?:node|np[mx]|pnp[mx]|yarn|bunx?|deno|python[\d.]*|uvx?|pipx|docker|podman|java|dotnet|ruby|php|go)$/;
/** Programs that only stand for a subcommand of another. */
const SHORT_FOR = new Map([
  ['uvx', ['uv', 'tool', 'run']],
  ['bunx', ['bun', 'x']],
  ['pnpx', ['pnpm', 'dlx']],
]);
const NOT_FOUND = [
  /\bspawn(?:Sync)? ([\w.+-]+) ENOENT/,
  /\benv: ['‘]?([\w.+-]+)['’]?: No such file/,
  /command not found: ([\w.+-]+)$/m,
  /: ([\w.+-]+): (?:command )?not found/,
  /'([\w.+-]+)' is not recognized as an internal/,
  /exec: "([\w.+-]+)": executable file not found/,
  /subprocess\.py[\s\S]*No such file or directory: '([\w+-]+)'/,
];

/** The same path with another version in it, the newest first. */
function otherVersions(command: string): string[] {
  const pattern = dirname(command).replace(/\d+(?:\.\d+)+(?:_\d+)?|(?<=@)\d+/g, '*');
  const folders = pattern === dirname(command) ? [] : existingPaths(pattern).toReversed();
  return copiesIn(folders, programOf(command));
}

async function missingCommand(fault: Fault): Promise<Candidate[]> {
  const { program, launch, written } = fault;
  const { command } = launch;
  if (/\s/.test(program) || (hasFolder(command) && existsSync(resolve(launch.cwd, command)))) return [];
  // Elsewhere, a file of the same name as someone's own script is another program.
  const place = dirname(command).replace(fault.machine.userHome, '~');
  const wasInstalled = /^(?:\/usr|\/opt\/homebrew|~[\\/]\.).*[\\/]bin$/.test(place);
  const isAnyCopy = !hasFolder(command) || RUNTIME.test(program) || wasInstalled;
  const name = program === 'nodejs' ? 'node' : program;
  const copies = [
    ...(isAbsolute(command) ? otherVersions(command) : []),
    ...(isAnyCopy ? await installedCopies(fault, name) : []),
  ];
  const kind = hasFolder(command) ? 'program-moved' : 'program-elsewhere';
  const found = [...new Set(copies)].slice(0, isPython(program) ? 1 : MAX_COPIES);
  if (found.length > 0)
    return found.map((file) => ({ kind, summary: `Start it with ${file}.`, patch: startingWith(fault, file) }));

  const [long, ...words] = SHORT_FOR.get(program) ?? [];
  const [file] = long ? await installedCopies(fault, long) : [];
  if (!file) return [];
  const summary = `Start it with ${[file, ...words].join(' ')}, which is what ${program} stands for.`;
  return [{ kind: 'runner', summary, patch: { ...startingWith(fault, file), args: [...words, ...written.args] } }];
}

/** The command's interpreter, or a program that the server starts. */
async function missingHelper(fault: Fault, file: string): Promise<Candidate[]> {
  const isMissing = (name?: string): boolean => !!name && !hasFolder(name) && !commandFile(name, fault.launch);
  const name = [interpreterOf(file), firstMatch(fault.said, ...NOT_FOUND)].find(isMissing);
  if (!name) return [];
  const copies = [...copiesIn([dirname(file)], name), ...(await installedCopies(fault, name))];
  const folders = copies.filter((copy) => programOf(copy) === name.toLowerCase()).map(dirname);
  return [...new Set(folders)].slice(0, MAX_COPIES).map((folder) => ({
    kind: 'path-variable',
    summary: `Put ${folder} on its PATH, for ${name}.`,
    patch: withFolder(fault, folder),
  }));
}

export function programElsewhere(fault: Fault): Promise<Candidate[]> {
  const file = commandFile(fault.launch.command, fault.launch);
  return file ? missingHelper(fault, file) : missingCommand(fault);
}
