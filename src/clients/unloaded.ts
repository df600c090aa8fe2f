// Servers that the user wrote down and that their client will not load, though we can read them.
import { join } from 'node:path';
import { firstExtras } from '../../plugins/formats/json-extras.ts';
import { resolvePathRule } from '../../plugins/places.ts';
import { releaseStep } from '../config/release-step.ts';
import type { ConfiguredServer, FileProblem } from '../core/client-entries.ts';
import { isObject, valueAt } from '../core/json.ts';
import type { ClientSettings } from './client-settings.ts';
import type { Documents } from './documents.ts';
import { type ClientFile, userFileOf } from './files.ts';

/** Where one client or another keeps its servers, and so where a pasted snippet has them. */
const USUAL_KEYS = ['mcpServers', 'servers', 'mcp_servers', 'context_servers', 'mcp'];

const EXTRAS = { comments: 'a comment', 'trailing-commas': 'a trailing comma' } as const;

const isServer = (value: unknown): boolean => ['command', 'url'].some((key) => valueAt(value, key) !== undefined);

const serverNames = (map: unknown): string[] =>
  Object.entries(isObject(map) ? map : {}).flatMap(([name, value]) => (isServer(value) ? [name] : []));

function syntaxFaults({ client, dialect, path }: ClientFile, documents: Documents): string[] {
  const text = dialect.format === 'json' && dialect.rejects.length > 0 ? documents.handEditedText(path) : undefined;
  if (text === undefined) return [];
  const lines = firstExtras(text);
  const outcome = `so ${client.name} loads nothing from this file`;
  const extras = (['comments', 'trailing-commas'] as const)
    .filter((extra) => dialect.rejects.includes(extra) && lines[extra] !== undefined)
    .map((extra) => `There is ${EXTRAS[extra]} on line ${lines[extra]}, ${outcome}. Remove it.`);
  const hasBom = dialect.rejects.includes('bom') && text.startsWith('\uFEFF');
  return hasBom ? [`It starts with a byte order mark, ${outcome}. Save it as UTF-8 without a BOM.`, ...extras] : extras;
}

function misplacedServers({ client, dialect, path }: ClientFile, documents: Documents): string[] {
  const document = documents.read(path, dialect.format);
  const heads = dialect.sections.map(({ key }) => key[0]);
  const [own] = dialect.sections;
  if (!isObject(document) || !own || heads.includes(undefined)) return [];
  const rule = `${client.name} reads servers only under \`${own.key.join('.')}\``;
  const values = Object.entries(document).flatMap(([key, value]) => (key === '$schema' ? [] : [value]));
  if (values.length > 0 && values.every(isServer) && !heads.some((head = '') => head in document))
    return [`${rule}, and this file has them at its top level. Put them under that key.`];
  return USUAL_KEYS.filter((key) => !heads.includes(key) && serverNames(document[key]).length > 0).map(
    (key) => `${rule}, so it ignores those under \`${key}\`. Move them.`,
  );
}

/** What keeps a client from loading servers from one of its own files. */
export function fileFaults(file: ClientFile, documents: Documents): FileProblem[] {
  if (file.scope === 'plugin' || file.rule.shared) return [];
  const messages = [...syntaxFaults(file, documents), ...misplacedServers(file, documents)];
  return messages.map((message) => ({ file: file.path, message }));
}

/** Servers in files where users expect the client to look, unless it has them from elsewhere too. */
export function strayServers(settings: ClientSettings, loaded: ReadonlySet<string>): FileProblem[] {
  const { client, machine } = settings;
  const rule = client.files.find(({ scope, shared }) => scope === 'project' && !shared);
  const inProject = (rule && resolvePathRule(rule.path, machine)) ?? '';
  const found = client.strays.flatMap((setting) => settings.values(setting));
  // In the home folder, the user's file is found as a project's too.
  const once = found.filter(({ file }, index) => found.findIndex((other) => other.file === file) === index);
  return once.flatMap(({ value, file, project }) => {
    const names = serverNames(value).filter((name) => !loaded.has(name));
    if (names.length === 0) return [];
    const right = project === null ? userFileOf(machine, client)?.path : join(project, inProject);
    // A file that is a stray only while another hides it.
    if (right === file) return [];
    const listed = names.map((name) => `"${name}"`).join(', ');
    return { file, message: `${client.name} loads no servers from this file. Move ${listed} to ${right}.` };
  });
}

/** For an entry that would work without its relay, and does not with it. */
export function reportUselessRelay({ documents }: ClientSettings, server: ConfiguredServer, cause: string): void {
  const { name, client, wrapper, file } = server;
  const fix = releaseStep({ name, client, isOfInventory: wrapper?.kind === 'inventory' });
  documents.report(file, `Server "${name}" does not work as it is: ${cause}. ${fix}`);
}
