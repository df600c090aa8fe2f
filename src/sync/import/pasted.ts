import type { AddedServer } from '../../../plugins/add-commands.ts';
import { type ClientDescriptor, type Dialect, dialectOf } from '../../../plugins/descriptor.ts';
import { type FileEntries, readEntries } from '../../../plugins/entries/read.ts';
import { UserError } from '../../core/errors.ts';
import { isObject, type JsonObject, listAt, stringAt, valueAt } from '../../core/json.ts';
import { MAX_CONFIG_BYTES, MIB } from '../../core/limits.ts';
import { withoutBom } from '../../core/text.ts';
import { Blocked } from '../../core/ways.ts';
import { suggestedName } from '../../inventory/suggested-name.ts';
import { GENERIC_CLIENT } from '../engine/generic-client.ts';
import { blocksOf } from './snippets/blocks.ts';
import { addedByLinks, serversInShell, withCommandSplit } from './snippets/commands.ts';
import { type PastedDocument, readingsOf } from './snippets/documents.ts';

/** Anything longer is a file, and is read only as it stands. */
const MAX_SNIPPET_LENGTH = 200_000;
const MAX_DEPTH = 4;
/** As in a sample of a tool call, or a package.json. */
const HOLDS_ANOTHER_URL = /^(?:arguments|params|repository|bugs|author|funding)$/;
const NO_NAME = 'unnamed';

const generic = dialectOf(GENERIC_CLIENT);

/** A README does not say which client it has in mind, so the common spellings of a variable all count. */
const ANY_CLIENT: Dialect = {
  ...generic,
  variables: {
    ...generic.variables,
    forms: ['${VAR}', '${VAR:-default}', '${env:VAR}', '${input:id}', '${userHome}', '${workspaceFolder}'],
  },
};
const under = (key: string[], mixed = false): Dialect => ({ ...ANY_CLIENT, sections: [{ key, layout: 'map', mixed }] });

export interface Pasted extends FileEntries {
  /** What VS Code's `inputs` say of each `${input:ID}`. */
  inputs: unknown[];
  /** Where the one server came without a name, and has a suggested one: what it came as. */
  unnamed?: 'entry' | 'command';
}

export class NameNeeded extends Blocked {
  constructor(readonly suggestion: string) {
    super('The server in the document has no name.', { kind: 'name', suggestion });
  }
}

const fullest = (readings: FileEntries[]): FileEntries =>
  readings.reduce((most, reading) => (reading.entries.length > most.entries.length ? reading : most));

const isEntry = (value: unknown): value is JsonObject =>
  ['command', 'url', 'serverUrl', 'httpUrl'].some((field) => stringAt(value, field) !== undefined) ||
  Array.isArray(valueAt(value, 'command'));

/** Reads entries that have lost their section. Only opencode's own dialect knows a command that is a list. */
function readMembers(members: JsonObject, theirs: readonly Dialect[]): FileEntries {
  const atRoot = theirs.map((dialect): Dialect => ({ ...dialect, sections: under([], true).sections }));
  const reading = fullest([under([], true), ...atRoot].map((dialect) => readEntries(dialect, members)));
  return { ...reading, entries: reading.entries.filter(({ name }) => !HOLDS_ANOTHER_URL.test(name)) };
}

function readAdded(servers: readonly AddedServer[], theirs: readonly Dialect[], kind: Pasted['unnamed']): Pasted {
  const named = servers.filter(({ name }) => name);
  const chosen = named.length > 0 ? named : servers.slice(0, 1);
  // Of one name the first counts, as a README's later examples are variations.
  const members = chosen.filter((one) => chosen.find(({ name }) => name === one.name) === one);
  const reading = readMembers(Object.fromEntries(members.map(({ name, entry }) => [name || NO_NAME, entry])), theirs);
  const inputs = servers.flatMap(({ entry }) => listAt(entry, 'inputs'));
  if (named.length > 0) return { ...reading, inputs };
  const entries = reading.entries.map((entry) => ({ ...entry, name: suggestedName(withCommandSplit(entry)) }));
  return { ...reading, entries, inputs, unnamed: kind };
}

/** In the dialect that understands most of it. Settings may hold the servers some levels down. */
function readDocument({ format, value }: PastedDocument, clients: readonly Dialect[], depth = 0): Pasted {
  const theirs = clients.filter((dialect) => dialect.format === format);
  const dialects = [ANY_CLIENT, under(['mcp', 'servers']), ...theirs];
  const inputs = [...listAt(value, 'inputs'), ...listAt(value, 'mcp', 'inputs')];
  const whole = { ...fullest(dialects.map((dialect) => readEntries(dialect, value))), inputs };
  if (whole.entries.length > 0 || typeof value !== 'object' || value === null) return whole;
  const alone = [value].flat().filter(isEntry);
  const added = alone.map((entry) => ({ name: stringAt(entry, 'name'), entry }));
  // Further down, an address without a name may be anything's, such as a repository's.
  if (added.some(({ name }) => name || depth === 0)) return readAdded(added, theirs, 'entry');
  const members = isObject(value) && { ...readMembers(value, theirs), inputs };
  if (members && members.entries.length > 0) return members;
  const holders = depth < MAX_DEPTH ? Object.entries(value) : [];
  const inner = holders
    .filter(([key]) => /mcp|servers|customizations|vscode|settings|experimental/i.test(key))
    .map(([, child]) => readDocument({ format, value: child }, clients, depth + 1));
  return inner.find(({ entries }) => entries.length > 0) ?? whole;
}

/** What one block holds, or why it holds nothing. */
function readBlock(text: string, clients: readonly Dialect[]): Pasted | UserError {
  const isSnippet = text.length <= MAX_SNIPPET_LENGTH;
  const { added = [], started = [], refusal } = isSnippet ? serversInShell(text) : {};
  if (added.length > 0) return readAdded(added, clients, 'command');
  let failure = refusal;
  for (const document of readingsOf(text, isSnippet)) {
    const reading = document instanceof UserError ? document : readDocument(document, clients);
    if (reading instanceof UserError) failure ??= reading;
    else if (reading.entries.length > 0) return reading;
    else failure ??= noServer(isObject(valueAt(document, 'value')) ? reading.faults[0]?.message : undefined);
  }
  return started.length > 0 ? readAdded(started, clients, 'command') : (failure ?? noServer());
}

function noServer(
  fault = 'It should look like {"mcpServers": {"NAME": {"command": "…"}}}, or be a command such as `claude mcp add` or `npx`.',
): UserError {
  return new UserError(`The document holds no server. ${fault}`);
}

const pastedBlocks = (given: string): string[] => blocksOf(withoutBom(given).replace(/\r\n?/g, '\n'));

/** The data in the first block of a text, where it holds any. */
export function firstDocumentIn(given: string): unknown {
  const [document] = readingsOf(pastedBlocks(given)[0] ?? '', false);
  return document instanceof UserError ? undefined : document?.value;
}

/** The servers in a client's config, or in any part of a README: configs, commands and install links. */
export function readPasted(given: string, clients: readonly ClientDescriptor[]): Pasted {
  if (Buffer.byteLength(given) > MAX_CONFIG_BYTES) {
    throw new UserError(`The document is larger than the limit of ${MAX_CONFIG_BYTES / MIB} MiB.`);
  }
  const dialects = clients.filter(({ api }) => !api).map((client) => dialectOf(client));
  const results = pastedBlocks(given).map((block) => readBlock(block, dialects));
  const links = addedByLinks(given);
  const linked = links.length > 0 ? [readAdded(links, dialects, 'command')] : [];
  const found = [...results, ...linked].filter((result): result is Pasted => !(result instanceof UserError));
  const named = found.filter(({ unnamed }) => !unnamed);
  const [first = found.find(({ unnamed }) => unnamed === 'entry') ?? found[0]] = named;
  if (!first) throw results[0];
  if (first.entries.length === 0) throw noServer(first.faults[0]?.message);
  // A README shows one server for many clients, and often under several names.
  const entries = [...first.entries];
  for (const entry of named.slice(1).flatMap((reading) => reading.entries)) {
    const isKnown = entries.some((known) => known.name === entry.name || suggestedName(known) === suggestedName(entry));
    if (!isKnown) entries.push(entry);
  }
  return { ...first, entries: entries.map(withCommandSplit), inputs: found.flatMap(({ inputs }) => inputs) };
}

/** One name that was asked for becomes that of a server without one. A command suggests its own. */
export function withName(pasted: Pasted, [name, ...more]: readonly string[]): Pasted {
  const [entry] = pasted.entries;
  if (!entry || !pasted.unnamed) return pasted;
  if (name !== undefined && more.length === 0) return { ...pasted, entries: [{ ...entry, name }] };
  if (pasted.unnamed === 'entry') throw new NameNeeded(entry.name);
  return pasted;
}
