// Words that are cut in the wrong places.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { cmdCallOf, programOf } from '../../packages/program.ts';
import { commandFile, hasFolder } from '../../servers/evidence/programs.ts';
import { withoutTilde } from '../../system/folders.ts';
import type { Candidate } from '../candidate.ts';
import { partsOfLine } from '../facts/command-line.ts';
import type { Fault } from '../facts/failure.ts';
import { joinPaths, splitWords } from '../facts/words.ts';

const TAKES_CODE = /^(?:-l?c|-e|--eval|--call|\/c|-Command)$/i;

const existsFor =
  ({ launch, machine }: Fault) =>
  (path: string): boolean =>
    existsSync(resolve(launch.cwd, withoutTilde(path, machine.userHome)));

export function wholeLine(fault: Fault): Candidate[] {
  const { written, launch } = fault;
  const exists = existsFor(fault);
  if (commandFile(launch.command, launch) || exists(launch.command)) return [];
  const patch = partsOfLine(written, exists);
  if (!patch) return [];
  const { command } = patch;
  // A path with a space in it that no longer exists is still one word.
  if (hasFolder(command) && !exists(command) && !/[\\/]bin[\\/][^\\/]+$|\.(?:exe|cmd)$|^\$/.test(command)) return [];
  return [{ kind: 'whole-line', summary: 'Keep only the program in the command, and move the rest out of it.', patch }];
}

export function argumentBreaks(fault: Fault): Candidate[] {
  const { written, launch, program } = fault;
  const exists = existsFor(fault);
  const isLine = (arg: string, index: number): boolean => {
    const before = launch.args[index - 1] ?? '';
    if (!/\S\s+\S/.test(arg) || /^\s*["'{[]/.test(arg) || TAKES_CODE.test(before)) return false;
    if (exists(launch.args[index] ?? arg)) return false;
    const [first = ''] = joinPaths(splitWords(arg) ?? [], exists);
    const isOption = /^--?[a-z][\w-]*$/i.test(first) || /\s--?[a-z]/i.test(arg);
    return (
      isOption || exists(first) || (!/^[~/]|^\w:/.test(first) && (index === 0 || /^(?:-y|--yes|run)$/.test(before)))
    );
  };
  const cut = (split: (arg: string) => string[] | undefined): string[] =>
    written.args.flatMap((arg, index) => (isLine(arg, index) && split(arg)) || arg);
  const apart = cut((arg) => {
    const words = splitWords(arg);
    return words && joinPaths(words, exists);
  });
  const optionsApart = cut((arg) => /^(--?[\w-]+)\s+([^"'-].*)$/.exec(arg)?.slice(1));
  const repeatsProgram = programOf(launch.args[0] ?? '') === program && !exists(launch.args[0] ?? '');
  const ways: [kind: string, summary: string, args: readonly string[]][] = [
    apart.length === written.args.length
      ? ['stray-characters', 'Take out the quotes or backslashes that only a shell reads.', apart]
      : ['joined-arguments', 'Give each word as an argument of its own.', apart],
    ['joined-arguments', 'Give an option and its value as two arguments.', optionsApart],
    ['split-path', 'Give the path with spaces as one argument.', joinPaths(written.args, exists)],
    ['repeated-command', `Take ${program} out of its own arguments.`, written.args.slice(repeatsProgram ? 1 : 0)],
  ];
  return ways.flatMap(([kind, summary, args]) =>
    isDeepStrictEqual(args, written.args) ? [] : [{ kind, summary, patch: { args } }],
  );
}

/** An entry that was copied from Windows. */
export function windowsWrapper({ machine, written, launch }: Fault): Candidate[] {
  if (machine.platform === 'win32' || commandFile(launch.command, launch)) return [];
  const [first = written.command, ...rest] = cmdCallOf([written.command, ...written.args])?.words ?? [];
  const isWrapped = first !== written.command;
  const command = hasFolder(first) ? first : first.replace(/\.(?:cmd|exe)$/i, '');
  if (command === written.command) return [];
  const patch = { command, ...(isWrapped && { args: rest }) };
  return [{ kind: 'windows-command', summary: 'Start it without what only Windows needs.', patch }];
}
