import { isDeepStrictEqual } from 'node:util';
import { ALL_SERVERS } from '../config/projects.ts';
import { entrySchema } from '../config/schema.ts';
import { configFile, readConfig } from '../config/settings.ts';
import { UsageError, UserError } from '../core/errors.ts';
import { isObject, type JsonObject } from '../core/json.ts';
import { faultText } from '../core/schema.ts';
import type { InventoryEntry } from '../core/settings.ts';

const STDIO_FIELDS = ['command', 'args', 'env', 'cwd', 'envFile'] as const;
const REMOTE_FIELDS = ['url', 'headers'] as const;

/** These alone neither start a server nor set an option for an adopted one. */
const DESCRIPTIVE_FIELDS = ['why', 'notes', 'clients'];

/** The fields that decide what runs and where secrets go. */
const LAUNCH_FIELDS = [...STDIO_FIELDS, ...REMOTE_FIELDS, 'transport', 'needsService'] as const;

export const isLaunchField = (field: string): boolean =>
  [...STDIO_FIELDS, ...REMOTE_FIELDS, 'transport'].includes(field);

/** The inventory as it is written. Entries are not validated, so that an invalid one can be replaced or removed. */
export function readEntries(stateDir: string): Map<string, JsonObject> {
  const { servers = {} } = readConfig(stateDir);
  if (!isObject(servers))
    throw new UserError(`${configFile(stateDir)}: \`servers\` must hold names and their entries.`);
  return new Map(Object.entries(servers).map(([name, entry]) => [name, isObject(entry) ? entry : {}]));
}

export function checkServerName(name: string): void {
  if (/^(?![-\s])[^\p{C}]{1,128}(?<!\s)$/u.test(name)) return;
  throw new UsageError('A server name has 1 to 128 printable characters, no space at either end and no leading dash.');
}

/** A JSON merge patch: maps merge by key, null removes, and anything else replaces. */
function patched(base: unknown, patch: JsonObject): JsonObject {
  const result = new Map(Object.entries(isObject(base) ? base : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) result.delete(key);
    else if (value !== undefined) result.set(key, isObject(value) ? patched(result.get(key), value) : value);
  }
  return Object.fromEntries(result);
}

/** `base` with the changes. A change between `command` and `url` drops the fields of the kind left behind. */
export function changedEntry(base: JsonObject, changes: JsonObject): JsonObject {
  const switchesTo = (field: string, from: string): boolean => Boolean(changes[field]) && base[from] !== undefined;
  const obsolete = [
    ...(switchesTo('url', 'command') ? [...STDIO_FIELDS, 'transport'] : []),
    ...(switchesTo('command', 'url') ? [...REMOTE_FIELDS, 'transport'] : []),
  ];
  return patched(patched(base, Object.fromEntries(obsolete.map((field) => [field, null]))), changes);
}

function faultOf(entry: InventoryEntry, isInClients: boolean): string | undefined {
  const { command, url, transport } = entry;
  if (!isInClients && Object.keys(entry).every((field) => DESCRIPTIVE_FIELDS.includes(field)))
    return 'give a command or a URL';
  const strayStdio = command === undefined && STDIO_FIELDS.find((field) => entry[field] !== undefined);
  if (strayStdio) return `\`${strayStdio}\` needs a \`command\``;
  if (url === undefined && entry.headers) return '`headers` needs a `url`';
  if (transport && (transport === 'stdio') === (url !== undefined)) return `\`transport\` cannot be ${transport} here`;
  if (url !== undefined && !/^(?:https?:\/\/[^\s/]|\$\{)/i.test(url))
    return '`url` must start with http:// or https://';
  return undefined;
}

/** `isInClients` where a client has a server of this name, which a remark alone may be about. */
export function validEntry(name: string, entry: JsonObject, isInClients = false): InventoryEntry {
  const [misshapen] = entrySchema.faultsOf(entry, []);
  const isReserved = name === ALL_SERVERS && (entry.command ?? entry.url) !== undefined;
  if (isReserved) throw new UsageError(`${ALL_SERVERS} stands for all servers, and cannot be the name of one.`);
  const fault = misshapen ? faultText(misshapen) : faultOf(entry, isInClients);
  if (fault) throw new UsageError(`"${name}" was not saved: ${fault}.`);
  return entry;
}

/** An entry's options, without its command or URL. */
export function withoutLaunch(entry: InventoryEntry): InventoryEntry {
  return Object.fromEntries(Object.entries(entry).filter(([field]) => !isLaunchField(field)));
}

export function launchesDiffer(old: InventoryEntry | undefined, entry: InventoryEntry): boolean {
  return LAUNCH_FIELDS.some((field) => !isDeepStrictEqual(old?.[field], entry[field]));
}

/** Moving a stored literal into secrets.json changes nothing that runs, and neither does repeating a stored secret. */
export function startsOtherCode(
  old: InventoryEntry | undefined,
  given: InventoryEntry,
  saved: { entry: InventoryEntry; secrets: Record<string, string> },
): boolean {
  return launchesDiffer(old, given) && (launchesDiffer(old, saved.entry) || Object.keys(saved.secrets).length > 0);
}

/** For a question. Each value is shown as JSON, so that no line break or escape inside one can pass for part of it. */
export function launchLines({
  command,
  args = [],
  env,
  envFile,
  cwd,
  url,
  headers,
  needsService,
}: InventoryEntry): string[] {
  const facts = {
    runs: command && [command, ...args],
    in: cwd,
    env,
    envFile,
    'connects to': url,
    headers,
    needsService,
  };
  return Object.entries(facts).flatMap(([label, value]) => (value ? `  ${label}: ${JSON.stringify(value)}` : []));
}
