import { basename } from 'node:path';
import type { StdioLaunch } from '../../core/servers.ts';
import { type NpmSpec, parseNpmSpec } from '../npm-spec.ts';

/** An `npx` or `npm exec` command line. */
export interface NpxRequest {
  /** The words that npm itself reads, before the command. */
  npmWords: readonly string[];
  /** npm's settings among those words. */
  settings: ReadonlyMap<string, string>;
  spec: NpmSpec;
  /** The first word after the options: the spec, or with `--package` the name of a bin. */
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

/** Moves the leading options from `words` into the result. Undefined where one of them is not understood. */
function takeOptions(words: string[], isNpx: boolean): Map<string, string> | undefined {
  const settings = new Map<string, string>();
  while (words[0]?.startsWith('-') && words[0] !== '--') {
    const word = words.shift() ?? '';
    const option = OPTION.exec(isNpx ? word.replace(/^-p(?==|$)/, '--package') : word);
    const [key, value] = option ? [option[1], option[2] ?? words.shift()] : (SWITCHES.get(word) ?? []);
    if (!key || !value || value.startsWith('-') || (key === 'package' && settings.has(key))) return undefined;
    settings.set(key, value);
  }
  return settings;
}

/** The command and its arguments. Unlike npx, `npm exec` goes on reading options until `--`. */
function commandWords(words: readonly string[], isNpx: boolean): readonly string[] {
  if (isNpx) return words[0] === '--' ? words.slice(1) : words;
  const divider = words.findIndex((word) => /^(?:-|true$|false$)/.test(word));
  if (divider === -1) return words;
  return words[divider] === '--' ? words.toSpliced(divider, 1) : [];
}

/** Undefined for any other program, and for any option or kind of spec whose effect we cannot vouch for. */
export function parseRequest({ command: program, args: all }: StdioLaunch): NpxRequest | undefined {
  const isNpx = basename(program) === 'npx';
  if (!isNpx && !(basename(program) === 'npm' && (all[0] === 'exec' || all[0] === 'x'))) return undefined;
  const words = all.slice(isNpx ? 0 : 1);
  const settings = takeOptions(words, isNpx);
  const [command, ...args] = commandWords(words, isNpx);
  if (!settings || !command) return undefined;
  const spec = parseNpmSpec(settings.get('package') ?? command);
  return spec && { npmWords: all.slice(0, all.length - words.length), settings, spec, command, args };
}
