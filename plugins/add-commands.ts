// The commands and links with which READMEs add a server to a client, read as entries of `mcpServers` JSON.
import { attempt } from '../src/core/attempt.ts';
import { isObject, type JsonObject, stringAt, tryParseJson } from '../src/core/json.ts';

/** `name` is undefined where the command or link gives none. */
export interface AddedServer {
  name: string | undefined;
  entry: JsonObject;
}

type Field = 'env' | 'header' | 'type' | 'url' | 'name' | 'command' | 'args' | 'cwd' | 'bearer' | 'other';

/** The options of `mcp add` that take a value, in Claude Code, Codex, Gemini CLI, Qwen Code, Amp, Kiro and Droid. */
const VALUE_OPTIONS: [RegExp, Field][] = [
  [/^(?:-e|--env)$/, 'env'],
  [/^(?:-H|--headers?)$/, 'header'],
  [/^(?:-t|--transport|--type)$/, 'type'],
  [/^--url$/, 'url'],
  [/^--name$/, 'name'],
  [/^--command$/, 'command'],
  [/^--args$/, 'args'],
  [/^--cwd$/, 'cwd'],
  [/^--bearer-token-env-var$/, 'bearer'],
  [/^(?:-s|--(?:scope|timeout|description|(?:in|ex)clude-tools|client-id|callback-port|agent))$/, 'other'],
];
/** These are the client's even after the server's command has begun, unless `--` came before. */
const ANYWHERE = /^(?:-[eHs]|--(?:env|header|scope|trust))$/;
const PAIRS = { env: /^(\w+)=(.*)$/s, header: /^([\w-]+)\s*[:=]\s*(.*)$/s };

const isAddress = (word = ''): boolean => /^https?:\/\//i.test(word);

function splitOptions(argv: readonly string[]): { words: string[]; options: [Field, string][] } {
  const [rest, words, options] = [[...argv], [] as string[], [] as [Field, string][]];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') return { words: [...words, ...rest], options };
    const [flag = '', attached] = word.split(/=(.*)/s);
    const hasBegun = words.length > 1 && !isAddress(words[1]);
    // Docker has an -e of its own.
    const isOurs = !hasBegun || (ANYWHERE.test(flag) && !/^(?:docker|podman)$/.test(words[1] ?? ''));
    if (!word.startsWith('-') || !isOurs) {
      words.push(word);
      continue;
    }
    const field = VALUE_OPTIONS.find(([pattern]) => pattern.test(flag))?.[1];
    if (field) options.push([field, attached ?? rest.shift() ?? '']);
    // Claude Code takes several variables after one -e.
    while (field === 'env' && PAIRS.env.test(rest[0] ?? '')) options.push([field, rest.shift() ?? '']);
  }
  return { words, options };
}

/** `split` gives the words of a command that was quoted whole. */
function fromOptions(argv: readonly string[], split: (line: string) => string[]): AddedServer | undefined {
  const { words, options } = splitOptions(argv);
  const all = (wanted: Field): string[] => options.flatMap(([field, value]) => (field === wanted ? value : []));
  const pairs = (field: keyof typeof PAIRS): JsonObject =>
    Object.fromEntries(all(field).flatMap((value) => [PAIRS[field].exec(value)?.slice(1)].filter((pair) => !!pair)));
  const name = all('name')[0] ?? (isAddress(words[0]) ? undefined : words.shift());
  const url = all('url')[0] ?? (isAddress(words[0]) ? words[0] : undefined);
  if (url !== undefined) {
    const bearer = all('bearer').map((variable) => ['Authorization', `Bearer \${${variable}}`]);
    const headers = { ...Object.fromEntries(bearer), ...pairs('header') };
    return { name, entry: { url, type: all('type').find((type) => type !== 'stdio'), headers } };
  }
  const listed = all('args').flatMap((value) => [tryParseJson(value) ?? value.split(',')].flat().map(String));
  const [line = '', ...more] = [...all('command'), ...listed, ...words];
  const isQuotedWhole = more.length === 0 && /^[\w.-]+\s/.test(line);
  const [command, ...args] = isQuotedWhole ? split(line) : [line, ...more];
  return command ? { name, entry: { command, args, env: pairs('env'), cwd: all('cwd')[0] } } : undefined;
}

function fromJson(text: string | undefined, given?: string): AddedServer | undefined {
  const entry = tryParseJson(text ?? '');
  return isObject(entry) ? { name: given ?? stringAt(entry, 'name'), entry } : undefined;
}

/** What `claude mcp add`, `codex mcp add`, `code --add-mcp` and their like would add. */
export function addedByCommand(argv: readonly string[], split: (line: string) => string[]): AddedServer | undefined {
  const [, noun, verb, ...rest] = argv;
  if (argv.includes('--add-mcp')) return fromJson(argv[argv.indexOf('--add-mcp') + 1]);
  if (noun === 'mcp' && verb === 'add') return fromOptions(rest, split);
  if (noun !== 'mcp' || verb !== 'add-json') return undefined;
  const json = rest.find((word) => word.trimStart().startsWith('{'));
  return fromJson(json, splitOptions(rest.filter((word) => word !== json)).words[0]);
}

const fromBase64 = (text: string): string | undefined =>
  attempt(() => new TextDecoder().decode(Uint8Array.from(atob(text.replaceAll(' ', '+')), (c) => c.charCodeAt(0))));

/** What an "Install in VS Code" or "Add to Cursor" link would add. */
export function addedByLink(link: string): AddedServer | undefined {
  if (!URL.canParse(link)) return undefined;
  const { pathname, search, searchParams } = new URL(link);
  const redirected = pathname === '/redirect' && searchParams.get('url');
  if (redirected) return addedByLink(redirected);
  if (!/(?:mcp\/install|install-mcp|add_mcp)\/?$/.test(pathname)) return undefined;
  const config = searchParams.get('config');
  if (config === null) return fromJson(attempt(() => decodeURIComponent(search.slice(1))));
  const name = searchParams.get('name') ?? undefined;
  const added = fromJson(config, name) ?? fromJson(fromBase64(config), name);
  const inputs = tryParseJson(searchParams.get('inputs') ?? '');
  return added && { ...added, entry: { inputs, ...added.entry } };
}
