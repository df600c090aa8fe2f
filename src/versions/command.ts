import type { StdioLaunch } from '../core/servers.ts';
import { parseNpmSpec } from '../packages/npm-spec.ts';
import { cmdCallOf, programOf } from '../packages/program.ts';
import { targetOfCommand } from '../packages/runners.ts';
import type { PackageTarget } from '../packages/spec.ts';

/** A command that has a runner fetch a published package, and which versions it admits. */
export interface PackageCommand extends Pick<PackageTarget, 'kind' | 'name' | 'spec'> {
  /** Such as `npx` or `uvx`. */
  runner: string;
  /** The one version that it admits, if it is pinned. */
  pinned: string | undefined;
  /** What follows the name: a version, a tag or a range. */
  wanted: string | undefined;
  /** Which of the arguments ends in `spec`. */
  at: number;
  /** Which of them is the command to run. The runner's options come before it. */
  commandAt: number;
}

/** A launch of such a command. */
export interface PackageLaunch {
  launch: StdioLaunch;
  called: PackageCommand;
  stateDir: string;
}

interface CommandWords {
  command: string;
  args: readonly string[];
}

const PYTHON_PARTS = /^([^@=~<>!]+)(.*)$/;
const PYTHON_PIN = /^(?:@|==)(\d[\w.!+-]*)$/;

export function packageCommandOf({ command, args }: CommandWords): PackageCommand | undefined {
  const words = [command, ...args];
  const target = targetOfCommand(words, 'lenient');
  if (!target) return undefined;
  const { kind, name, spec } = target;
  const runner = programOf(cmdCallOf(words)?.words[0] ?? command);
  const at = args.findIndex((arg) => arg.replace(/^-[\w-]+=/, '') === spec);
  const commandAt = target.program === undefined ? at : args.indexOf(target.program, at + 1);
  const found = { kind, name, spec, runner, at, commandAt };
  if (kind === 'npm') {
    const { wanted, pinned } = parseNpmSpec(spec) ?? {};
    return { ...found, wanted, pinned: pinned ? wanted : undefined };
  }
  const [, , rest = ''] = PYTHON_PARTS.exec(spec) ?? [];
  return { ...found, wanted: rest.replace(/^@/, '') || undefined, pinned: PYTHON_PIN.exec(rest)?.[1] };
}

export const isUv = ({ runner }: PackageCommand): boolean => runner === 'uvx' || runner === 'uv';

function specFor(called: PackageCommand, version: string): string {
  if (called.kind === 'npm') return `${called.name}@${version}`;
  const [, withExtras = '', rest = ''] = PYTHON_PARTS.exec(called.spec) ?? [];
  if (version === 'latest') return withExtras;
  // In the command's place, an older uv takes only `@`.
  const takesAt = rest.startsWith('@') || (!rest.startsWith('==') && isUv(called) && called.at === called.commandAt);
  return `${withExtras}${takesAt ? '@' : '=='}${version}`;
}

/** The arguments with another version of the package. `latest` takes the pin away. */
export function withVersion(called: PackageCommand, args: readonly string[], version: string): string[] {
  return args.map((arg, index) =>
    index === called.at ? arg.slice(0, -called.spec.length) + specFor(called, version) : arg,
  );
}

/** The arguments with more options for the runner, after those that it has. */
export function withOptions({ commandAt }: PackageCommand, args: readonly string[], options: string[]): string[] {
  return args.toSpliced(args[commandAt - 1] === '--' ? commandAt - 1 : commandAt, 0, ...options);
}
