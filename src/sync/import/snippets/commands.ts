import { type AddedServer, addedByCommand, addedByLink } from '../../../../plugins/add-commands.ts';
import type { ClientEntry } from '../../../core/client-entries.ts';
import { UserError } from '../../../core/errors.ts';
import { mapStrings } from '../../../core/json.ts';
import { programOf } from '../../../packages/program.ts';
import { specOfCommand } from '../../../packages/runners.ts';
import { commandsIn } from './shell.ts';

const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;
const LINK = /\b(?:https?|vscode(?:-insiders)?|cursor|lmstudio):[^\s"'<>)]+/g;
/** Besides npx and its like. A README has other commands too, such as `git clone` and `npm install`. */
const STARTS_A_SERVER =
  /^(?:(?:docker|podman|deno|bun|go|dotnet) run |uv (?:\S+ ){0,4}run |dnx |java .*-jar |node .*\.[cm]?[jt]s\b|python[\d.]* (?:-m (?!pip|venv)|.*\.py\b))/;
/** These packages set up or test a server, and are none. */
const OTHER_TOOLS =
  /^(?:@smithery\/cli|smithery|@modelcontextprotocol\/inspector|@michaellatman\/mcp-get|add-mcp|install-mcp|mcpm)(?:@|$)/;

const SETS_UP = /^(?:setup|init|install|login|auth|configure)$/;

const wordsOf = (line: string): string[] => commandsIn(line)[0] ?? [];

const startsServer = ([command = '', ...args]: readonly string[]): boolean =>
  specOfCommand([command, ...args]) !== undefined || STARTS_A_SERVER.test([programOf(command), ...args].join(' '));

/** Cursor takes a whole command line in `command`, so READMEs and links written for it have one there. */
export function withCommandSplit<Entry extends ClientEntry>(entry: Entry): Entry {
  const [command = '', ...args] = entry.args.length === 0 ? wordsOf(entry.command ?? '') : [];
  return args.length > 0 && startsServer([command, ...args]) ? { ...entry, command, args } : entry;
}

export function addedByLinks(text: string): AddedServer[] {
  const links = text.replaceAll('&amp;', '&').match(LINK) ?? [];
  return links.flatMap((link) => addedByLink(link) ?? []);
}

export interface ShellServers {
  /** By a client's own command. */
  added: AddedServer[];
  /** By a command that runs the server itself, or by its address alone. */
  started: AddedServer[];
  /** Why what looks like a server is none. */
  refusal?: UserError;
}

export function serversInShell(text: string): ShellServers {
  const found: ShellServers = { added: [], started: [] };
  const exported = new Map<string, string>();
  let cwd: string | undefined;
  for (const words of commandsIn(text)) {
    // A relative folder is one that an earlier command made, and the reader may be in it by now.
    if (words[0] === 'cd') cwd = /^(?:[/<$]|[A-Za-z]:)/.test(words[1] ?? '') ? words[1] : undefined;
    const isExport = /^(?:export|set)$/.test(words[0] ?? '');
    const argv = isExport || words[0] === 'env' ? words.slice(1) : words;
    const own = new Map<string, string>();
    const lasts = isExport || argv.every((word) => ASSIGNMENT.test(word));
    while (ASSIGNMENT.test(argv[0] ?? '')) {
      const [, name = '', value = ''] = ASSIGNMENT.exec(argv.shift() ?? '') ?? [];
      (lasts ? exported : own).set(name, value);
    }
    const env = Object.fromEntries([...exported, ...own]);
    const filled = (word: string): string => word.replace(/\$\{(\w+)\}/g, (whole, name) => exported.get(name) ?? whole);
    const [command = '', ...args] = argv.map(filled);
    const added = addedByCommand(argv, wordsOf);
    const spec = specOfCommand([command, ...args]);
    if (added) found.added.push(mapStrings(added, filled));
    else if (spec !== undefined && (OTHER_TOOLS.test(spec) || SETS_UP.test(args[args.indexOf(spec) + 1] ?? ''))) {
      found.refusal = new UserError(
        `That command has ${spec} set up or test a server, and starts none. Paste the server's own config.`,
      );
    } else if (startsServer([command, ...args])) {
      found.started.push({ name: undefined, entry: { command, args, env, ...(cwd && { cwd }) } });
    } else if (/^https?:\/\/\S+$/.test(text.trim())) found.started.push({ name: undefined, entry: { url: command } });
  }
  return found;
}
