import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ClientEntry } from '../core/client-entries.ts';
import { UsageError } from '../core/errors.ts';
import { isObject, type JsonObject, listAt, stringAt } from '../core/json.ts';
import type { Machine } from '../core/machine.ts';
import { isSample } from '../inventory/placeholders.ts';
import { partsOfLine } from '../repair/facts/command-line.ts';
import { splitWords } from '../repair/facts/words.ts';
import { hasFolder } from '../servers/evidence/programs.ts';
import { isFile } from '../system/disk.ts';
import { withoutTilde } from '../system/folders.ts';
import { findCommand, pathFolders } from '../system/search-path.ts';

/** No path has a flag, or a second path from the root, after a space. */
const STARTS_AN_ARGUMENT = /\s(?:--?[A-Za-z]|\.{0,2}\/|~\/|[A-Za-z]:\\)/;

/**
 * The fields of an entry, with a whole command line in `command` taken apart. No client runs that through a shell, so
 * it could never start. A path with spaces stays whole, also where it does not exist here.
 */
export function withLineSplit({ cwd: here, env, userHome, platform }: Machine, fields: JsonObject): JsonObject {
  const line = stringAt(fields, 'command');
  const args = listAt(fields, 'args');
  if (line === undefined || !/\s/.test(line) || !args.every((arg) => typeof arg === 'string')) return fields;
  const cwd = resolve(here, withoutTilde(stringAt(fields, 'cwd') ?? '.', userHome));
  const pathOf = (path: string): string => resolve(cwd, withoutTilde(path, userHome));
  const isProgram = (word: string): boolean =>
    isFile(pathOf(word)) || findCommand(word, pathFolders(env), cwd, platform) !== undefined;
  if (isProgram(line)) return fields;

  const words = splitWords(line);
  // Quotes around a path belong to a shell too.
  if (words?.length === 1) return { ...fields, command: words[0] };
  const parts = partsOfLine({ command: line, args }, (path) => existsSync(pathOf(path)));
  if (parts) {
    const { command, args: [next = ''] = [] } = parts;
    // "My Tools/server" and "/opt/My Tools/server" may be paths that are yet to be made.
    const mayGoOn = hasFolder(command) ? !/\.(?:exe|cmd|bat)$/i.test(command) : /^\w+[\\/]/.test(next);
    const endsThere = /^\s*["']/.test(line) || STARTS_AN_ARGUMENT.test(` ${next.split(/\s/)[0]}`);
    const variables = parts.env && { env: { ...parts.env, ...(isObject(fields.env) && fields.env) } };
    if (isProgram(command) || endsThere || !mayGoOn) return { ...fields, ...parts, ...variables };
  }
  if (!parts && !words && !hasFolder(line.trim().split(/\s/)[0] ?? ''))
    throw new UsageError(
      'The command needs a shell, and clients start none. Give `sh` as the command, with `-c` and that line as its two arguments.',
    );
  if (STARTS_AN_ARGUMENT.test(line))
    throw new UsageError(
      'The command holds more than a program. Give only the program there, and the rest as arguments.',
    );
  return fields;
}

/** The same for an entry that was pasted. A placeholder for the program may have spaces, and stays whole. */
export function withPastedLineSplit<Entry extends ClientEntry>(machine: Machine, entry: Entry): Entry {
  const { command, args, env, cwd } = entry;
  const [program = ''] = command?.trim().split(/\s/) ?? [];
  if (/^[<[{]/.test(program) || isSample(program)) return entry;
  return { ...entry, ...withLineSplit(machine, { command, args, env, cwd }) };
}
