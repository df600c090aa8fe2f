import { isDeepStrictEqual } from 'node:util';
import { joinPaths, splitWords } from './words.ts';

const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;

export interface CommandLine {
  command: string;
  args: string[];
  env?: Record<string, string>;
  cwd?: string;
}

/** The parts of a whole line that stands where a program's name belongs. Undefined for one word, or where it needs a shell. */
export function partsOfLine(
  written: { command: string; args: readonly string[] },
  exists: (path: string) => boolean,
): CommandLine | undefined {
  const [, folder, line = written.command] = /^\s*cd (.+?) *&& *(.+)$/.exec(written.command) ?? [];
  const typed = splitWords(line.replace(/^\s*\$ /, '')) ?? [];
  const words = joinPaths(typed[0] === 'env' && ASSIGNMENT.test(typed[1] ?? '') ? typed.slice(1) : typed, exists);
  const repeats = isDeepStrictEqual(words.slice(-written.args.length), written.args);
  const all = repeats ? words : [...words, ...written.args];
  const start = all.findIndex((word) => !ASSIGNMENT.test(word));
  const [command, ...args] = all.slice(start);
  if (start === -1 || !command || (words.length < 2 && start === 0 && !folder)) return undefined;
  const env = Object.fromEntries(all.slice(0, start).map((word) => word.split(/=(.*)/s, 2)));
  const cwd = folder && splitWords(folder)?.join(' ');
  return { command, args, ...(start > 0 && { env }), ...(cwd && { cwd }) };
}
