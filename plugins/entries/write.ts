import type { VariableField } from '../../src/core/client-entries.ts';
import type { RemoteDefinition, ServerDefinition, StdioDefinition } from '../../src/core/definition.ts';
import { UserError } from '../../src/core/errors.ts';
import { isObject, type JsonObject, type JsonPath, valueAt } from '../../src/core/json.ts';
import { REFERENCE } from '../../src/core/references.ts';
import type { InventoryEntry, Timeouts, ToolLists } from '../../src/core/settings.ts';
import {
  type ClientDescriptor,
  type Dialect,
  dialectOf,
  type EntryShape,
  type Limit,
  type Section,
} from '../descriptor.ts';
import { passesVariable } from '../environment.ts';
import { Verbatim } from '../formats/index.ts';
import { isOpenFolder, serializeVariable, splitVariables } from '../variables.ts';
import { field, remoteFields, stdioFields } from './launch.ts';
import { CORDIS_ID_PREFIX, CORDIS_PLUGIN, cordisRows, type PathValue, type Slot, slotsOf } from './slots.ts';

/** The client has no way to say what a definition says. */
export class CannotExpress extends UserError {}

export type EntryDefinition = ServerDefinition & Pick<InventoryEntry, 'enabled' | 'tools' | 'timeouts'>;

export const WHOLE_VARIABLE = /^(Bearer )?\$\{env:([^}:]+)\}$/;

/** Encodes one server's values for one client. Its refusals name fields and variables, never values. */
class ValueEncoder {
  readonly shape: EntryShape;
  /** Variables that the client must be told to pass on. */
  readonly forwarded = new Set<string>();

  constructor(
    readonly client: ClientDescriptor,
    private readonly dialect: Dialect,
  ) {
    this.shape = dialect.entry;
  }

  refuse(what: string): never {
    throw new CannotExpress(`${this.client.name} cannot express ${what}.`);
  }

  value(text: string, field: VariableField, label: string = field): string | Verbatim {
    const { variables } = this.dialect;
    const meant: string[] = [];
    const encoded = text.replace(REFERENCE, (whole, kind: string, name: string, fallback: string | undefined) => {
      meant.push(name);
      if (this.shape.forward) this.forwarded.add(name);
      const theirs = kind === 'env' ? serializeVariable({ name, fallback }, variables, field) : undefined;
      if (theirs === undefined && isOpenFolder(name)) this.refuse(`the folder that it has open, in ${label}`);
      return theirs ?? this.refuse(`\${${kind}:${name}${whole.includes(':-') ? ':-…' : ''}} in ${label}`);
    });
    // Reading it back shows both a literal that the client would expand and a reference that it would miss.
    const seen = splitVariables(encoded, variables, field).filter(({ kind }) => kind !== 'literal');
    if (seen.length !== meant.length || seen.some((part, index) => !('name' in part) || part.name !== meant[index])) {
      this.refuse(
        meant.length > 0 ? `a variable amid other text in ${label}` : `the text of ${label}, which it would expand`,
      );
    }
    return meant.length > 0 && variables.forms.includes('!!js') ? new Verbatim(encoded, encoded) : encoded;
  }

  /** Whether `NAME=${env:NAME}` needs no value in the entry, because the client passes the variable on itself. */
  passesOn(name: string): boolean {
    if (isOpenFolder(name)) return false;
    if (this.shape.forward) {
      this.forwarded.add(name);
      return true;
    }
    const canExpand = serializeVariable({ name }, this.dialect.variables, 'env') !== undefined;
    return !canExpand && this.client.environment.inherits === 'all' && passesVariable(this.client, name, 'linux');
  }
}

function encodeStdio(
  { command, args = [], env = {}, cwd, envFile }: StdioDefinition,
  encoder: ValueEncoder,
): JsonObject {
  const { stdio } = encoder.shape;
  if (!stdio.spacesInCommand && /\s/.test(command)) encoder.refuse('a command with a space in it');
  const argv = [encoder.value(command, 'command'), ...args.map((arg) => encoder.value(arg, 'args'))];
  const variables = Object.entries(env).flatMap(([name, value]): [string, unknown][] => {
    if (value === `\${env:${name}}` && encoder.passesOn(name)) return [];
    if (stdio.forbiddenEnv.includes(name.toUpperCase())) encoder.refuse(`a value for the variable ${name}`);
    return [[name, encoder.value(value, 'env', `env.${name}`)]];
  });
  if (cwd !== undefined && !stdio.cwd) encoder.refuse('a working directory');
  if (envFile !== undefined && !stdio.envFile) encoder.refuse('a file of variables (`envFile`)');
  return stdioFields(encoder.shape, {
    argv,
    env: Object.fromEntries(variables),
    cwd: cwd && encoder.value(cwd, 'cwd'),
    envFile: envFile && encoder.value(envFile, 'cwd', 'envFile'),
  });
}

function encodeRemote({ url, transport, headers = {} }: RemoteDefinition, encoder: ValueEncoder): JsonObject {
  const { shape } = encoder;
  const remote = shape[transport] ?? encoder.refuse(`an ${transport.toUpperCase()} server`);
  const [values, variables]: [[string, unknown][], [string, string][]] = [[], []];
  let bearerVariable: string | undefined;
  for (const [header, value] of Object.entries(headers)) {
    const [, scheme, variable] = WHOLE_VARIABLE.exec(value) ?? [];
    if (shape.bearerVariable && scheme && /^authorization$/i.test(header)) bearerVariable = variable;
    else if (shape.headerVariables && variable && !scheme) variables.push([header, variable]);
    else values.push([header, encoder.value(value, 'headers', `the header ${header}`)]);
  }
  return remoteFields(shape, remote, {
    url: encoder.value(url, 'url'),
    headers: Object.fromEntries(values),
    bearerVariable,
    headerVariables: Object.fromEntries(variables),
  });
}

function toolFields({ allow, deny = [] }: ToolLists, encoder: ValueEncoder): JsonObject {
  const { allowTools, denyTools } = encoder.shape;
  if ([...(allow ?? []), ...deny].some((tool) => tool.includes('*'))) encoder.refuse('`*` in a list of tools');
  // Several clients read an empty list as every tool.
  if (allow?.length === 0) encoder.refuse('an empty list of allowed tools');
  return {
    ...(allow && { [allowTools ?? encoder.refuse('a list of allowed tools')]: allow }),
    ...(deny.length > 0 && { [denyTools ?? encoder.refuse('a list of hidden tools')]: deny }),
  };
}

/** A limit that the client has no field for is left out. */
function timeoutFields({ startupMs, callMs }: Timeouts, { timeout, callTimeout }: EntryShape): JsonObject {
  const limitField = (limit: Limit | undefined, ms: number | undefined): JsonObject =>
    field(limit?.field, ms && limit?.unit === 's' ? Math.ceil(ms / 1000) : ms);
  // Where one field serves both, a start-up limit must not cut calls short.
  if (timeout?.field === callTimeout?.field) return limitField(callTimeout, callMs && Math.max(callMs, startupMs ?? 0));
  return { ...limitField(timeout, startupMs), ...limitField(callTimeout, callMs) };
}

/** Where new servers go: the newest layout that the file already has, else the first. */
function sectionFor({ sections }: Dialect, document: unknown): Section {
  const general = sections.filter(({ scope }) => scope === undefined);
  const section = general.findLast(({ key }) => key.length > 0 && isObject(valueAt(document, ...key))) ?? general[0];
  if (!section) throw new UserError('The descriptor has no section for new servers.');
  return section;
}

/** One of our definitions as the client's own entry. Throws CannotExpress. */
export function encodeServer(
  client: ClientDescriptor,
  name: string,
  definition: EntryDefinition,
  { dialect = dialectOf(client), document }: { dialect?: Dialect; document?: unknown } = {},
): JsonObject {
  const encoder = new ValueEncoder(client, dialect);
  const { names } = client;
  if (names?.reserved.includes(name)) encoder.refuse('this name, which it reserves');
  if (names && !new RegExp(names.pattern).test(name)) encoder.refuse(`this name: it allows ${names.rule}`);
  if (definition.transport === 'stdio' && !client.transports.includes('stdio')) encoder.refuse('a stdio server');

  const { shape } = encoder;
  const section = existingSlot(dialect, document, name)?.section ?? sectionFor(dialect, document);
  const off = definition.enabled === false && (section.off ?? shape.off ?? encoder.refuse('a disabled server'));
  const state = off ? { [off.field]: off.value } : {};
  const body = {
    ...field(shape.nameField, name),
    ...(definition.transport === 'stdio' ? encodeStdio(definition, encoder) : encodeRemote(definition, encoder)),
    ...field(shape.forward, [...encoder.forwarded]),
    ...shape.set,
    ...toolFields(definition.tools ?? {}, encoder),
    ...timeoutFields(definition.timeouts ?? {}, shape),
  };
  if (section.layout === 'cordis') return { id: CORDIS_ID_PREFIX + name, name: CORDIS_PLUGIN, config: body, ...state };
  return { ...body, ...state };
}

function existingSlot(dialect: Dialect, document: unknown, name: string): Slot | undefined {
  return slotsOf(dialect, document, { name, project: null }).slots.findLast((slot) => slot.scope === undefined);
}

/** The edit that puts an encoded entry in a parsed file, in place of the one of that name or after the others. */
export function placeEntry(dialect: Dialect, document: unknown, name: string, entry: JsonObject): PathValue {
  const existing = existingSlot(dialect, document, name);
  if (existing) return { path: existing.path, value: entry };
  const { key, layout } = sectionFor(dialect, document);
  if (layout === 'map') return { path: [...key, name], value: entry };
  const item = layout === 'cordis' ? { insert: [entry] } : entry;
  const list = valueAt(document, ...key);
  if (!Array.isArray(list)) return { path: key, value: [item] };
  if (layout === 'cordis' && cordisRows(list).some(({ value }) => valueAt(value, 'id') === entry.id)) {
    throw new CannotExpress(`Another row has the id ${entry.id}, and this one would replace it. Rename one of them.`);
  }
  return { path: [...key, list.length], value: item };
}

/** What to remove, in this order, to take a server out of a parsed file. */
export function removalPaths(document: unknown, { path, section, rows = [path] }: Slot): JsonPath[] {
  const isOnlyRow = (row: JsonPath): boolean =>
    section.layout === 'cordis' && row.at(-2) === 'insert' && valueAt(document, ...row.slice(0, -1), 'length') === 1;
  return rows.toReversed().map((row) => (isOnlyRow(row) ? row.slice(0, -2) : row));
}
