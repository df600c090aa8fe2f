import { toDefinition } from '../../../plugins/entries/portable.ts';
import { resolveReferences } from '../../config/resolve.ts';
import { readSecrets } from '../../config/secrets.ts';
import { readMarks } from '../../config/secrets-redactor.ts';
import type { ClientEntry } from '../../core/client-entries.ts';
import { parseDefinition, type ServerDefinition } from '../../core/definition.ts';
import { shortHash } from '../../core/hash.ts';
import { mapValues, stringAt } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import { secretsIn } from '../../core/redaction/redactor.ts';
import { REFERENCE } from '../../core/references.ts';
import type { InventoryEntry } from '../../core/settings.ts';

export interface Reference {
  name: string;
  optional: boolean;
}

/** An inventory entry that starts something, rather than only setting options. */
export type InventoryServer = InventoryEntry & ServerDefinition;

export function asServer(entry: InventoryEntry | undefined): InventoryServer | undefined {
  const definition = parseDefinition(entry);
  return definition && { ...entry, ...definition };
}

/** The fields that say how a server starts, with `change` applied to each text. */
export function mapTexts(definition: ServerDefinition, change = (text: string): string => text): ServerDefinition {
  if (definition.transport !== 'stdio') {
    const { url, transport, headers } = definition;
    return { url: change(url), transport, headers: headers && mapValues(headers, change) };
  }
  const { transport, command, args, env, cwd, envFile } = definition;
  return {
    transport,
    command: change(command),
    args: args?.map((arg) => change(arg)),
    env: env && mapValues(env, change),
    cwd: cwd && change(cwd),
    envFile: envFile && change(envFile),
  };
}

export function referencesIn(definition: ServerDefinition, wanted: 'env' | 'secret'): Reference[] {
  const found: Reference[] = [];
  const collect = (text: string): string => {
    for (const [, kind, name = '', fallback] of text.matchAll(REFERENCE)) {
      if (kind === wanted) found.push({ name, optional: fallback !== undefined });
      collect(fallback ?? '');
    }
    return text;
  };
  mapTexts(definition, collect);
  return found;
}

/** The definition with values in place of the chosen references. Throws where one has no value. */
export function withValues(
  machine: Machine,
  definition: ServerDefinition,
  chosen: (kind: string, name: string) => boolean,
): ServerDefinition {
  const fill = (text: string): string =>
    text.replace(REFERENCE, (whole, kind: string, name: string, fallback: string | undefined) => {
      if (chosen(kind, name)) return resolveReferences(whole, machine);
      return fallback === undefined ? whole : `\${${kind}:${name}:-${fill(fallback)}}`;
    });
  return mapTexts(definition, fill);
}

export const withSecrets = (machine: Machine, definition: ServerDefinition): ServerDefinition =>
  withValues(machine, definition, (kind) => kind === 'secret');

/** Anything shorter is a flag or a placeholder, whatever its variable is called. */
const MIN_CREDENTIAL_LENGTH = 6;

/**
 * The secrets that writing a definition natively would copy: those it refers to, and any typed into it.
 * One that the client's `present` entry holds already is no new copy.
 */
export function secretsNeeded({ stateDir }: Machine, definition: ServerDefinition, present?: unknown): string[] {
  const held = JSON.stringify(present ?? '');
  const isNew = (value = ''): boolean =>
    value.length < MIN_CREDENTIAL_LENGTH || !held.includes(JSON.stringify(value).slice(1, -1));
  const named = referencesIn(definition, 'secret')
    .map(({ name }) => name)
    .filter((name) => isNew(stringAt(readSecrets(stateDir), name)));
  const typed = secretsIn(definition, readMarks(stateDir)).some(
    (value) => value.length >= MIN_CREDENTIAL_LENGTH && isNew(value),
  );
  return [...new Set(named), ...(typed ? ['a secret typed into the inventory'] : [])];
}

const sorted = (map: Record<string, string> = {}): [string, string][] =>
  Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));

/** Equal for two definitions that start the same thing. */
export function identityOf(definition: ServerDefinition): string {
  if (definition.transport !== 'stdio')
    return shortHash([definition.url, definition.transport, sorted(definition.headers)]);
  const { command, args = [], env, cwd, envFile } = definition;
  return shortHash([command, args, sorted(env), cwd, envFile]);
}

/** A client's entry in the inventory's terms, with the paths of no particular project. */
export const definitionIn = ({ userHome }: Machine, entry: ClientEntry): ServerDefinition =>
  toDefinition(entry, { userHome, project: null }).definition;

/**
 * A hash of what an entry launches. A client may reformat the entry, switch it off or add fields of its own,
 * and adoption may wrap it, without that counting as an edit.
 */
export function fingerprintOf(entry: ClientEntry, withTools: boolean): string {
  const { wrapper, command, args, env, cwd, envFile, forwardedEnv, url, headers, headersFromEnv, tools } = entry;
  const launch =
    url === null
      ? [wrapper?.kind === 'inventory' ? wrapper.argv : null, command, args, sorted(env), cwd, envFile, forwardedEnv]
      : [url, sorted({ ...headers, ...headersFromEnv })];
  return shortHash([launch, withTools ? [tools.allow, tools.deny] : null]);
}
