// Servers that the user wrote down and that their client will not load, though we can read them.
import type { Dialect } from '../../plugins/descriptor.ts';
import { extrasIn, type JsonExtra } from '../../plugins/formats/json-extras.ts';
import { releaseStep } from '../config/release-step.ts';
import type { ConfiguredServer, FileProblem } from '../core/client-entries.ts';
import { isObject, valueAt } from '../core/json.ts';
import type { ClientSettings } from './client-settings.ts';
import type { Documents } from './documents.ts';
import { type ClientFile, projectFileOf, userFileOf } from './files.ts';

/** Where one client or another keeps its servers, and so where a pasted snippet has them. */
const USUAL_KEYS = ['mcpServers', 'servers', 'mcp_servers', 'context_servers', 'mcp'];

const EXTRAS = { comments: 'a comment', 'trailing-commas': 'a trailing comma' } as const;

const isServer = (value: unknown): boolean => ['command', 'url'].some((key) => valueAt(value, key) !== undefined);

const serverNames = (map: unknown): string[] =>
  Object.entries(isObject(map) ? map : {}).flatMap(([name, value]) => (isServer(value) ? [name] : []));

/** Servers that stand where their client does not look. */
export interface IgnoredServers extends FileProblem {
  /** The key of their map. It is empty where they are at the file's top level. */
  key: readonly string[];
  names: string[];
  /** The file in which the client would load them, which may be the same one, and need not exist. */
  home: ClientFile | undefined;
}

/** What a file's text has, and its client rejects. */
export function rejectedExtras({ format, rejects }: Dialect, text: string): JsonExtra[] {
  return format === 'json' && rejects.length > 0 ? extrasIn(text).filter(({ kind }) => rejects.includes(kind)) : [];
}

/** The user's to edit, and this client's to judge. */
const isOwnFile = ({ scope, rule }: ClientFile): boolean => scope !== 'plugin' && !rule.shared;

export function syntaxFaults(file: ClientFile, documents: Documents): FileProblem[] {
  const { client, dialect, path } = file;
  const text = isOwnFile(file) && dialect.format === 'json' ? documents.handEditedText(path) : undefined;
  const extras = text === undefined ? [] : rejectedExtras(dialect, text);
  const outcome = `so ${client.name} loads nothing from this file`;
  return (['bom', 'comments', 'trailing-commas'] as const).flatMap((kind) => {
    const first = extras.find((extra) => extra.kind === kind);
    if (!first) return [];
    const message =
      kind === 'bom'
        ? `It starts with a byte order mark, ${outcome}. Save it as UTF-8 without a BOM.`
        : `There is ${EXTRAS[kind]} on line ${first.line}, ${outcome}. Remove it.`;
    return { file: path, message };
  });
}

/** Servers in the right file, under the wrong key or under none. */
export function misplacedServers(home: ClientFile, documents: Documents): IgnoredServers[] {
  const { client, dialect, path: file } = home;
  const document = isOwnFile(home) ? documents.read(file, dialect.format) : undefined;
  const heads = dialect.sections.map(({ key }) => key[0]);
  const [own] = dialect.sections;
  if (!isObject(document) || !own || heads.includes(undefined)) return [];
  const rule = `${client.name} reads servers only under \`${own.key.join('.')}\``;
  const others = Object.keys(document).filter((key) => key !== '$schema' && !heads.includes(key));
  const areServers = others.length > 0 && others.every((key) => isServer(document[key]));
  // Beside its servers a file may have settings, and one of those may well have a `command` or a `url`.
  const holdsOnlyServers = /(?:^|[\\/._])mcp\.json$/.test(file);
  if (areServers && (holdsOnlyServers || !heads.some((head = '') => head in document))) {
    const message = `${rule}, and this file has them at its top level. Put them under that key.`;
    return [{ file, message, key: [], names: others, home }];
  }
  return USUAL_KEYS.filter((key) => !heads.includes(key)).flatMap((key) => {
    const names = serverNames(document[key]);
    const message = `${rule}, so it ignores those under \`${key}\`. Move them.`;
    return names.length > 0 ? { file, message, key: [key], names, home } : [];
  });
}

/** What keeps a client from loading servers from one of its own files. */
export function fileFaults(file: ClientFile, documents: Documents): FileProblem[] {
  return [...syntaxFaults(file, documents), ...misplacedServers(file, documents)];
}

/** Servers in files where users expect the client to look, unless it has them from elsewhere too. */
export function strayServers(settings: ClientSettings, loaded: ReadonlySet<string>): IgnoredServers[] {
  const { client, machine } = settings;
  const found = client.strays.flatMap((setting) => settings.values(setting).map((it) => ({ ...it, key: setting.key })));
  // In the home folder, the user's file is found as a project's too.
  const once = found.filter(({ file }, index) => found.findIndex((other) => other.file === file) === index);
  return once.flatMap(({ value, file, project, key }) => {
    const names = serverNames(value).filter((name) => !loaded.has(name));
    if (names.length === 0) return [];
    const home = project === null ? userFileOf(machine, client) : projectFileOf(machine, client, project);
    // A file that is a stray only while another hides it.
    if (home?.path === file) return [];
    const listed = names.map((name) => `"${name}"`).join(', ');
    const message = `${client.name} loads no servers from this file. Move ${listed} to ${home?.path ?? project}.`;
    return { file, message, key, names, home };
  });
}

/** For an entry that would work without its relay, and does not with it. */
export function reportUselessRelay(
  { documents, machine }: ClientSettings,
  server: ConfiguredServer,
  cause: string,
): void {
  const { name, client, wrapper, file } = server;
  const isOfInventory = wrapper?.kind === 'inventory';
  const onPage = isOfInventory ? 'Press Edit, and switch its supervision off.' : 'Press Release in the inventory.';
  const fix = machine.caller?.isPage ? onPage : releaseStep({ name, client, isOfInventory });
  documents.report(file, `Server "${name}" does not work as it is: ${cause}. ${fix}`);
}
