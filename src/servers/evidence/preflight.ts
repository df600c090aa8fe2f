import { existsSync } from 'node:fs';
import { basename, isAbsolute, resolve } from 'node:path';
import lessThan from 'semver/functions/lt.js';
import { ownCommand } from '../../config/own-command.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import type { Diagnosis } from '../../core/diagnosis.ts';
import type { Machine } from '../../core/machine.ts';
import type { Launch, StdioLaunch } from '../../core/servers.ts';
import { SPLIT_COMMAND } from '../../diagnosis/client-advice.ts';
import { missingFolder, placeholderVerdict, unexpandedIn } from '../../diagnosis/steps/launch.ts';
import { permanentDiagnosis as fault, plainDiagnosis } from '../../diagnosis/verdict.ts';
import { startsBatchFile, startsLauncher } from '../../launcher/launcher.ts';
import { statOf } from '../../system/disk.ts';
import { interpreterOf } from '../../system/search-path.ts';
import { commandFile, findElsewhere, hasFolder, OLDEST, pathOf, runtimeAt } from './programs.ts';

/** What can be told of a launch without starting the server. */
export interface Preflight {
  /** It cannot start. */
  fault?: Diagnosis;
  /** It may start, and is wrong all the same. */
  placeholder?: Diagnosis;
  /** Explains a failure that nothing else does. */
  suspicion?: Diagnosis;
  facts: string[];
}

const RUNS_SCRIPTS = /^(?:node|python[\d.]*|ruby|php|(?:ba|z)?sh|java|dotnet)(?:\.exe)?$/i;
const SCRIPT = /\.(?:[cm]?[jt]s|py|rb|php|sh|jar|dll)$/;

const isFolder = (path: string): boolean => statOf(path)?.isDirectory() === true;

function pathAdvice(path: string, cwd: string): string {
  if (path.startsWith('~')) return 'Write the absolute path: only a shell expands ~.';
  const relative = isAbsolute(path) ? '' : ` It is looked for in ${cwd}, so make it absolute.`;
  return `Correct the path, or build the server if the file is build output.${relative}`;
}

function notOnPath(machine: Machine, name: string, { env }: StdioLaunch, role: string): Diagnosis {
  const elsewhere = hasFolder(name) ? null : findElsewhere(name, machine);
  const fix = elsewhere
    ? `It is installed at ${elsewhere}: use that path, or put its folder in PATH in the server's "env".`
    : `Install ${name}, or put its folder in PATH in the server's "env".`;
  const where = hasFolder(name) ? 'does not exist' : 'is not on the PATH that the server gets';
  return fault('command-not-found', `The ${role} ${name} ${where}.`, fix, [`PATH is ${pathOf(env)}`]);
}

function missingCommand(machine: Machine, launch: StdioLaunch): Diagnosis {
  const { command, cwd } = launch;
  const [firstWord = '', secondWord] = command.split(' ');
  if (hasFolder(command) && existsSync(resolve(cwd, command))) {
    const fix = isFolder(resolve(cwd, command))
      ? 'It is a folder: name the program inside it.'
      : `Run chmod +x on ${command}, or start it through its interpreter.`;
    return fault('permission-denied', `The command ${command} may not be executed.`, fix);
  }
  if (secondWord !== undefined && (!hasFolder(firstWord) || commandFile(firstWord, launch))) {
    const summary = `The whole line "${command}" is taken as the name of a program.`;
    return fault('bad-arguments', summary, SPLIT_COMMAND);
  }
  if (!hasFolder(command)) return notOnPath(machine, command, launch, 'command');
  const cause = command.startsWith('~') ? 'bad-path' : 'command-not-found';
  return fault(cause, `The command ${command} does not exist.`, pathAdvice(command, cwd));
}

/** Only a script that comes first is judged: after an option, a word could mean anything. */
function missingScript({ command, args, cwd }: StdioLaunch): string | undefined {
  const script = args[0] === '-jar' ? args[1] : args[0];
  if (!script || script.startsWith('-') || !SCRIPT.test(script) || !RUNS_SCRIPTS.test(basename(command)))
    return undefined;
  return existsSync(resolve(cwd, script)) ? undefined : script;
}

/** `missing` is the path in the entry that the fault is about. */
async function checkProcess(machine: Machine, launch: StdioLaunch): Promise<Preflight & { missing?: string }> {
  const { command, cwd } = launch;
  if (!isFolder(cwd)) return { fault: missingFolder(cwd), missing: cwd, facts: [] };
  const file = commandFile(command, launch);
  if (!file) return { fault: missingCommand(machine, launch), missing: command, facts: [] };

  const facts = [`the command is ${file}, run in ${cwd}`];
  const shebang = machine.platform === 'win32' ? undefined : interpreterOf(file);
  const interpreter = shebang === undefined ? file : commandFile(shebang, launch);
  if (!interpreter) return { fault: notOnPath(machine, shebang ?? '', launch, `interpreter of ${command},`), facts };
  const missing = missingScript(launch);
  if (missing) {
    const summary = `The server's script ${missing} does not exist.`;
    return { fault: fault('bad-path', summary, pathAdvice(missing, cwd)), missing, facts };
  }

  const runtime =
    (await runtimeAt(file, launch)) ?? (interpreter === file ? undefined : await runtimeAt(interpreter, launch));
  if (!runtime) return { facts };
  const { name, version, folder } = runtime;
  facts.push(`the runtime is ${name} ${version}, from ${folder}`);
  if (!lessThan(version, OLDEST[name])) return { facts };
  const summary = `The server runs under ${name} ${version} from ${folder}, and MCP needs ${OLDEST[name]} or later.`;
  const fix = `Give the absolute path of a newer ${name}, or put its folder first in PATH in the server's "env".`;
  return { facts, suspicion: plainDiagnosis('runtime-version', summary, fix) };
}

const rewriteLauncher = ({ caller }: Machine): string =>
  caller?.isPage ? 'press Repair.' : `run: ${ownCommand('adopt', '--write')}`;

/** An adopted entry starts our launcher first, which a probe of the server itself goes around. */
export function missingLauncher(machine: Machine, { wrapper }: ConfiguredServer): Diagnosis | undefined {
  const argv = wrapper?.argv ?? [];
  const needed = argv.slice(0, machine.platform === 'win32' && startsLauncher(machine, argv) ? 2 : 1);
  const missing = needed.find((file) => isAbsolute(file) && !existsSync(file));
  const fix = `To write the launcher again, ${rewriteLauncher(machine)}`;
  return missing === undefined
    ? undefined
    : fault('command-not-found', `The entry starts the launcher ${missing}, which no longer exists.`, fix);
}

export function launcherWarning(machine: Machine, { wrapper }: ConfiguredServer): string | undefined {
  if (!startsBatchFile(machine, wrapper?.argv ?? [])) return undefined;
  const fix = `To give it an .exe, ${rewriteLauncher(machine)}`;
  return `Its entry starts a .cmd file, which some clients cannot, and which changes some arguments. ${fix}`;
}

/** Checks a launch that the user has approved. It runs nothing but a runtime's `--version`. */
export async function preflight(machine: Machine, launch: Launch): Promise<Preflight> {
  const isProcess = launch.transport === 'stdio';
  const names = unexpandedIn(isProcess ? launch : { url: launch.url, requestHeaders: launch.headers });
  const placeholder = names.length > 0 ? placeholderVerdict(names) : undefined;
  const { missing, ...checked } = isProcess ? await checkProcess(machine, launch) : { facts: [] };
  // A path that holds a placeholder is missing for that reason.
  const isInFault = names.some((name) => missing?.includes(`${name}}`));
  return { ...checked, placeholder, fault: isInFault ? placeholder : checked.fault };
}
