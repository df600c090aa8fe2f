// A Node or Python of the wrong version, while another is installed.
import { dirname } from 'node:path';
import compare from 'semver/functions/compare.js';
import type { LaunchPatch } from '../../core/launch-patch.ts';
import { phrases } from '../../diagnosis/phrases.ts';
import { programOf } from '../../packages/program.ts';
import { commandFile, copiesIn, OLDEST, type Runtime, runtimeAt } from '../../servers/evidence/programs.ts';
import { interpreterOf } from '../../system/search-path.ts';
import type { Candidate } from '../candidate.ts';
import { type Fault, firstMatch } from '../facts/failure.ts';
import { installedCopies, isPython, startingWith, withFolder } from '../facts/installed.ts';

const MAX_ASKED = 12;
const MAX_OFFERED = 2;
/** How code that is too new for its runtime fails. */
const TOO_NEW = phrases('i')`
  SyntaxError  |  EBADENGINE  |  ERR_(?:REQUIRE_ESM|UNKNOWN_(?:BUILTIN_MODULE|FILE_EXTENSION))  |  bad option
  ReferenceError: (?:fetch|crypto|File|Blob|WebSocket|structuredClone|\w+Stream) is  |  (?:requires?|needs?) (?:node|python)
  unsupported operand type\(s\) for [|]  |  from '(?:typing|enum|datetime)'  |  named 'tomllib'`;
/** A compiled addon fits one major version, which may be an older one. */
const OTHER_ABI = /NODE_MODULE_VERSION/;

type Installed = Runtime & { file: string };

/** Node breaks with a major version, and Python with a minor one. */
const seriesOf = ({ name, version }: Runtime): string => version.split('.', name === 'Node' ? 1 : 2).join('.');

/** Each copy that says its version, in the order in which they are found. */
export async function installedRuntimes(fault: Fault, name: string): Promise<Installed[]> {
  // At home, no project's file chooses what a version manager's shim runs.
  const atHome = { ...fault.launch, env: fault.machine.env, cwd: fault.machine.userHome };
  const asked = (await installedCopies(fault, name)).slice(0, MAX_ASKED).map(async (file) => {
    const runtime = await runtimeAt(file, atHome);
    return runtime ? [{ ...runtime, file }] : [];
  });
  return (await Promise.all(asked)).flat();
}

function switchTo(fault: Fault, file: string, script: string | undefined): LaunchPatch {
  if (!script) return { command: file };
  const [own] = /^(?:np[mx]|corepack)$/.test(fault.program) ? copiesIn([dirname(file)], fault.program) : [];
  if (own) return startingWith(fault, own);
  const goesByPath = programOf(file) === 'node' && !interpreterOf(script)?.includes('/');
  return goesByPath ? withFolder(fault, dirname(file)) : { command: file, args: [script, ...fault.written.args] };
}

export async function otherRuntime(fault: Fault): Promise<Candidate[]> {
  const { launch, said, diagnosis } = fault;
  if (diagnosis.cause !== 'runtime-version' && !TOO_NEW.test(said) && !OTHER_ABI.test(said)) return [];
  const file = commandFile(launch.command, launch);
  const isRuntime = fault.program === 'node' || isPython(fault.program);
  const name = isRuntime ? launch.command : file && (/\.cmd$/i.test(file) ? 'node' : interpreterOf(file));
  const current = name && commandFile(name, launch);
  const running = current && (await runtimeAt(current, launch));
  if (!running) return [];
  const fits = (other: Runtime): boolean =>
    seriesOf(other) !== seriesOf(running) &&
    compare(other.version, OLDEST[other.name]) >= 0 &&
    (OTHER_ABI.test(said) || compare(other.version, running.version) > 0);
  const others = (await installedRuntimes(fault, running.name.toLowerCase())).filter(fits);
  // The user's default comes first, since it is likeliest to stay. Then the newest.
  const [usual, ...rest] = others;
  const ordered = usual ? [usual, ...rest.sort((a, b) => compare(b.version, a.version))] : [];
  return ordered
    .filter((runtime, index) => ordered.findIndex((other) => seriesOf(other) === seriesOf(runtime)) === index)
    .slice(0, OTHER_ABI.test(said) ? MAX_ASKED : MAX_OFFERED)
    .map((runtime) => ({
      kind: 'runtime-version',
      summary: `Run it under ${runtime.name} ${runtime.version} from ${runtime.folder}, in place of ${running.version}.`,
      patch: switchTo(fault, runtime.file, isRuntime ? undefined : file),
    }));
}

/** uv takes the first Python that it meets, or the one that it is told, whatever the package needs. */
export function pythonForUv({ program, said, written, launch }: Fault): Candidate[] {
  const wanted = firstMatch(said, /(?:satisfy|requires)\s+Python\s*>=\s*(3\.\d+)/, /Python requirement: `>=(3\.\d+)/);
  if (!/^uvx?$/.test(program) || !wanted) return [];
  const named = launch.args.findIndex((arg) => /^(?:-p|--python)$/.test(arg));
  const start = program === 'uvx' ? 0 : launch.args.indexOf('run') + 1;
  const range = `>=${wanted}`;
  if (launch.args.includes(range) || (program === 'uv' && start === 0)) return [];
  const args = written.args.toSpliced(named === -1 ? start : named, named === -1 ? 0 : 2, '--python', range);
  return [{ kind: 'runtime-version', summary: `Have uv run it under Python ${wanted} or later.`, patch: { args } }];
}
