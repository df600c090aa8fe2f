// A script that the system cannot start by itself.
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { basename, extname, isAbsolute, join, resolve } from 'node:path';
import { attempt } from '../../core/attempt.ts';
import { withoutBom } from '../../core/text.ts';
import { allLf } from '../../files/line-ends.ts';
import { planLaunch } from '../../packages/npx/plan.ts';
import { commandFile, hasFolder, isInstallFolder } from '../../servers/evidence/programs.ts';
import { isFile } from '../../system/disk.ts';
import { canonical } from '../../system/folders.ts';
import { pathFolders } from '../../system/search-path.ts';
import type { Candidate, FileEdit } from '../candidate.ts';
import type { Fault } from '../facts/failure.ts';
import { isPython, reachable } from '../facts/installed.ts';
import { scriptOf } from '../facts/project.ts';

const BY_EXTENSION = new Map([
  ...['.js', '.mjs', '.cjs'].map((extension): [string, string[]] => [extension, ['node']]),
  ['.py', ['python3']],
  ['.sh', ['bash']],
  ['.rb', ['ruby']],
  ['.php', ['php']],
  ['.jar', ['java', '-jar']],
]);

function startOf(file: string): string {
  const start = Buffer.alloc(2048);
  const descriptor = openSync(file, 'r');
  try {
    return start.toString('utf8', 0, readSync(descriptor, start));
  } finally {
    closeSync(descriptor);
  }
}

/** The words that run a script: those of its `#!` line with their options, or else what its language needs. */
function interpreterWords(file: string, start: string): string[] | undefined {
  const line = /^\s*#!(.+)/.exec(withoutBom(start))?.[1]?.trim();
  if (line) return line.replace(/^\S*\/env\s+(?:-S\s+)?/, '').split(/\s+/);
  const byExtension = BY_EXTENSION.get(extname(canonical(file)).toLowerCase());
  if (byExtension || start.includes('\0')) return byExtension;
  if (/\brequire\(|^import .*['"]|^['"]use strict/m.test(start)) return ['node'];
  return /^(?:import \w|from [\w.]+ import )/m.test(start) ? ['python3'] : undefined;
}

const withRunBit = (file: string): FileEdit => ({
  file,
  part: 'mode',
  edit: (mode) => (Number.parseInt(mode, 8) | 0o100).toString(8),
});

function runBit(file: string): Candidate {
  const effect = { description: `Sets the owner's run bit on ${file}.`, edits: [withRunBit(file)] };
  return { kind: 'run-bit', summary: `Make ${file} executable.`, effect };
}

/**
 * A shell stumbles over every line of such a script, so no way of starting it helps. One that came from Windows often
 * lacks its run bit too, and mending only one of the two would not change how it fails.
 */
function lineEnds(file: string, isLocked: boolean): Candidate {
  const withLf: FileEdit = { file, part: 'line ends', edit: allLf };
  const effect = {
    description: `Changes each CRLF in ${file} to LF${isLocked ? ", and sets its owner's run bit" : ''}.`,
    edits: isLocked ? [withLf, withRunBit(file)] : [withLf],
  };
  return {
    kind: 'line-ends',
    summary: `Give ${file} ${isLocked ? 'its run bit and ' : ''}the line ends that a shell reads.`,
    effect,
  };
}

const isShell = (name: string): boolean => /^(?:ba|da|z)?sh$/.test(basename(name));
const lacksRunBit = ({ machine }: Fault, file: string): boolean =>
  machine.platform !== 'win32' && (statSync(file).mode & 0o111) === 0;

function commandPath({ launch, machine }: Fault): string | undefined {
  const { command, cwd, env } = launch;
  const folders = pathFolders(env).filter((folder) => isInstallFolder(folder, machine));
  const paths = hasFolder(command) ? [resolve(cwd, command)] : folders.map((folder) => join(folder, command));
  return commandFile(command, launch) ?? paths.find(isFile);
}

export async function unstartableScript(fault: Fault): Promise<Candidate[]> {
  const { written, launch, machine } = fault;
  const file = isShell(fault.program) ? scriptOf(fault)?.path : commandPath(fault);
  const start = file && attempt(() => startOf(file));
  if (!file || !start) return [];
  const [named, ...options] = interpreterWords(file, start) ?? [];
  const forShell = isShell(fault.program) || isShell(named ?? '');
  const isLocked = !isShell(fault.program) && lacksRunBit(fault, file);
  if (forShell && start.includes('\r\n') && machine.platform !== 'win32') return [lineEnds(file, isLocked)];
  if (isShell(fault.program)) return [];
  if (!named) return isLocked && start.includes('\0') ? [runBit(file)] : [];
  const isThere = commandFile(named, launch) !== undefined;
  const hasLine = /^#![^\r\n]+\n/.test(start) && machine.platform !== 'win32';
  // Where only the PATH is at fault, a longer PATH is the smaller change.
  if (hasLine && !isLocked && (isThere || (!hasFolder(named) && named !== 'python'))) return [];
  const command = isThere ? named : await reachable(fault, basename(named));
  if (!command) return [];
  const args = [...options, isAbsolute(launch.command) ? written.command : file, ...written.args];
  return [{ kind: 'interpreter', summary: `Start the script through ${command}.`, patch: { command, args } }];
}

/** npx hands a package's bin to a shell, which takes one without a `#!` line for its own. */
export function unstartableBin(fault: Fault): Candidate[] {
  const plan = planLaunch(fault.launch, fault.machine.stateDir);
  if (plan.kind === 'unchanged' || fault.program !== 'npx' || fault.machine.platform === 'win32') return [];
  const bin = plan.kind === 'own-install' ? plan.bin : plan.copy?.bin;
  const start = bin && attempt(() => startOf(bin.file));
  if (!bin || !start || !/^[\w.-]+$/.test(bin.name)) return [];
  if (/^#![^\r\n]+\n/.test(start) || start.includes('\0'))
    return lacksRunBit(fault, bin.file) ? [runBit(canonical(bin.file))] : [];
  const [name, ...options] = interpreterWords(bin.file, start) ?? [];
  if (name !== 'node' || options.length > 0) return [];
  const { npmArgs, settings, args: own } = plan.invocation.request;
  const { args } = fault.written;
  const rest = args.slice(args.length - own.length);
  const named = settings.has('package') ? [] : ['--package', args.at(-own.length - 1) ?? ''];
  // By its name rather than its path, so that it still follows the package's updates.
  const line = `exec node "\`command -v ${bin.name}\`" "$@"`;
  const patch =
    plan.kind === 'own-install'
      ? { command: 'node', args: [canonical(bin.file), ...rest] }
      : { args: [...args.slice(0, npmArgs.length), ...named, 'sh', '-c', line, 'sh', ...rest] };
  return [{ kind: 'interpreter', summary: `Start the package's ${bin.name} through node.`, patch }];
}

/** A Python script given to Node, or the reverse. */
export async function wrongInterpreter(fault: Fault): Promise<Candidate[]> {
  const script = scriptOf(fault);
  const given = isPython(fault.program) ? 'python3' : fault.program;
  const [needed] = (script?.index === 0 && isFile(script.path) && BY_EXTENSION.get(extname(script.path))) || [];
  const known = ['node', 'python3'];
  if (!needed || needed === given || !known.includes(needed) || !known.includes(given)) return [];
  const command = await reachable(fault, needed);
  return command ? [{ kind: 'interpreter', summary: `Start the script through ${command}.`, patch: { command } }] : [];
}
