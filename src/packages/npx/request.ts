import type { StdioLaunch } from '../../core/servers.ts';
import { type NpmSpec, parseNpmSpec } from '../npm-spec.ts';
import { programOf } from '../program.ts';

/** An `npx` or `npm exec` command line. */
export interface NpxRequest {
  /** The arguments that npm itself reads, before the command. */
  npmArgs: readonly string[];
  /** npm's settings among those arguments. */
  settings: ReadonlyMap<string, string>;
  spec: NpmSpec;
  /** The first argument after the options: the spec, or with `--package` the name of a bin. */
  command: string;
  args: readonly string[];
}

const SWITCHES = new Map<string, [setting: string, value: string]>([
  ['-y', ['yes', 'true']],
  ['--yes', ['yes', 'true']],
  ['--yes=true', ['yes', 'true']],
  ['-q', ['loglevel', 'warn']],
  ['--quiet', ['loglevel', 'warn']],
  ['-s', ['loglevel', 'silent']],
  ['--silent', ['loglevel', 'silent']],
  ['--offline', ['offline', 'true']],
  ['--prefer-offline', ['prefer-offline', 'true']],
]);
const OPTION = /^--(package|registry|cache|userconfig|loglevel)(?:=(.+))?$/;

/** Moves the leading options from `argv` into the result. Undefined where one of them is not understood. */
function takeOptions(argv: string[], isNpx: boolean): Map<string, string> | undefined {
  const settings = new Map<string, string>();
  while (argv[0]?.startsWith('-') && argv[0] !== '--') {
    const arg = argv.shift() ?? '';
    const option = OPTION.exec(isNpx ? arg.replace(/^-p(?==|$)/, '--package') : arg);
    const [key, value] = option ? [option[1], option[2] ?? argv.shift()] : (SWITCHES.get(arg) ?? []);
    if (!key || !value || value.startsWith('-') || (key === 'package' && settings.has(key))) return undefined;
    settings.set(key, value);
  }
  return settings;
}

/** The command and its arguments. Unlike npx, `npm exec` goes on reading options until `--`. */
function commandArgv(argv: readonly string[], isNpx: boolean): readonly string[] {
  if (isNpx) return argv[0] === '--' ? argv.slice(1) : argv;
  const divider = argv.findIndex((arg) => /^(?:-|true$|false$)/.test(arg));
  if (divider === -1) return argv;
  return argv[divider] === '--' ? argv.toSpliced(divider, 1) : [];
}

/** Undefined for any other program, and for any option or kind of spec whose effect we cannot vouch for. */
export function parseRequest({ command: program, args: all }: StdioLaunch): NpxRequest | undefined {
  const isNpx = programOf(program) === 'npx';
  if (!isNpx && !(programOf(program) === 'npm' && (all[0] === 'exec' || all[0] === 'x'))) return undefined;
  const argv = all.slice(isNpx ? 0 : 1);
  const settings = takeOptions(argv, isNpx);
  const [command, ...args] = commandArgv(argv, isNpx);
  if (!settings || !command) return undefined;
  const spec = parseNpmSpec(settings.get('package') ?? command);
  return spec && { npmArgs: all.slice(0, all.length - argv.length), settings, spec, command, args };
}
