import { UsageError } from '../core/errors.ts';
import { cmdCallOf, programOf } from './program.ts';
import { npmSpec, type PackageTarget, pythonSpec } from './spec.ts';

interface Runner {
  read: typeof npmSpec;
  /** The option that names the package, so that the first plain argument is only a command of it. */
  from: RegExp;
  takesValue: RegExp;
}

const NODE: Runner = {
  read: npmSpec,
  from: /^(?:-p|--package)$/,
  takesValue: /^(?:-[pcw]|--(?:package|call|registry|cache|prefix|userconfig|loglevel|node-options|workspace|@.+))$/,
};
const PYTHON_VALUE_OPTIONS = String.raw`from spec python with(?:-\w+)? (?:default-|extra-)?index(?:-\w+)? find-links
  env-file (?:build-)?constraints? overrides? directory project cache-dir config-file prerelease resolution
  exclude-newer \w+-package pip-args`.split(/\s+/);
const PYTHON: Runner = {
  read: pythonSpec,
  from: /^--(?:from|spec)$/,
  takesValue: new RegExp(`^(?:-[pwcbifP]|--(?:${PYTHON_VALUE_OPTIONS.join('|')}))$`),
};

const RUNNERS = new Map([
  ...['npx', 'bunx', 'pnpx', 'npm exec', 'npm x', 'bun x', 'pnpm dlx', 'yarn dlx'].map((name) => [name, NODE] as const),
  ...['uvx', 'uv tool run', 'pipx run'].map((name) => [name, PYTHON] as const),
]);

/** Options that change nothing about what is run. */
const HARMLESS = /^(?:--|-[yq]|--(?:yes|quiet|silent|refresh|isolated|no-cache|prefer-online|prefer-offline))$/;

/** What a runner was asked to run. */
interface RunnerCall {
  runner: Runner;
  spec: string;
  program?: string;
  args: string[];
}

type Strictness = 'strict' | 'lenient';

export function isRunner(program: string): boolean {
  return [...RUNNERS.keys()].some((name) => name.split(' ')[0] === program);
}

function afterOptions(runner: Runner, argv: readonly string[], strictness: Strictness): RunnerCall | undefined {
  const rest = [...argv];
  let from: string | undefined;
  while (rest[0]?.startsWith('-')) {
    const [option = '', attached] = (rest.shift() ?? '').split(/=(.*)/s);
    const value = attached ?? (runner.takesValue.test(option) ? rest.shift() : undefined);
    if (runner.from.test(option) && from === undefined) from = value;
    else if (strictness === 'strict' && !HARMLESS.test(option)) {
      throw new UsageError(
        `inspect cannot apply the option ${option}. Leave it out, or set it in npm's or uv's config.`,
      );
    }
  }
  const [first, ...args] = rest;
  if (first === undefined) return undefined;
  const named = from === undefined ? { spec: first } : { spec: from, program: first };
  return { runner, ...named, args: args[0] === '--' ? args.slice(1) : args };
}

function runnerCallOf(command: readonly string[], strictness: Strictness): RunnerCall | undefined {
  const [first = '', ...rest] = cmdCallOf(command)?.words ?? command;
  const program = programOf(first);
  for (const length of [0, 1, 2]) {
    const runner = RUNNERS.get([program, ...rest.slice(0, length)].join(' '));
    if (runner) return afterOptions(runner, rest.slice(length), strictness);
  }
  return undefined;
}

/** What a command would download, as it is written: it may be a path or a git address too. */
export function specOfCommand(command: readonly string[]): string | undefined {
  return runnerCallOf(command, 'lenient')?.spec;
}

/** The published package that a command runs. `strict` refuses options that we could not honour. */
export function targetOfCommand(command: readonly string[], strictness: Strictness): PackageTarget | undefined {
  const call = runnerCallOf(command, strictness);
  const target = call?.runner.read(call.spec, call.args);
  return target && call?.program !== undefined ? { ...target, program: call.program } : target;
}
