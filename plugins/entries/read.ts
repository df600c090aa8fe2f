import type { ClientEntry, Scope } from '../../src/core/client-entries.ts';
import { UserError } from '../../src/core/errors.ts';
import { isObject, type JsonPath, mapValues, stringAt, valueAt } from '../../src/core/json.ts';
import type { RemoteTransport, Transport } from '../../src/core/servers.ts';
import type { ToolLists } from '../../src/core/settings.ts';
import type { Dialect, EntryShape, Limit } from '../descriptor.ts';
import { EntryFields } from './fields.ts';
import { mergeFields } from './merge.ts';
import { asReference } from './portable.ts';
import { rejectionsOf } from './rejections.ts';
import { type EntryFault, type Slot, slotsOf } from './slots.ts';
import { recognise } from './wrapper.ts';

/** `scope` and `project` are set where the file holds more than one scope. */
export type ScopedEntry = ClientEntry & { scope?: Scope; project?: string };

export interface FileEntries {
  entries: ScopedEntry[];
  /** Entries that only switch a server of another file on or off. */
  toggles: { name: string; enabled: boolean }[];
  faults: EntryFault[];
  /** What only the file's own client minds, in entries that we understand. */
  rejections: EntryFault[];
}

// Any client's spelling is understood. Undefined is a remote server whose transport is left open.
const TYPES = new Map<string, Transport | undefined>([
  ['stdio', 'stdio'],
  ['local', 'stdio'],
  ['http', 'http'],
  ['streamablehttp', 'http'],
  ['sse', 'sse'],
  ['remote', undefined],
]);

/** The object with the command or URL: the entry itself, or one nested in it. */
interface Body {
  fields: EntryFields;
  path: JsonPath;
  commandField: string;
}

function bodyOf({ value, path }: Slot, { nested, stdio }: EntryShape): Body {
  const inner = nested && valueAt(value, nested.field);
  if (!nested || !isObject(inner)) return { fields: new EntryFields(value), path, commandField: stdio.command };
  return { fields: new EntryFields(inner), path: [...path, nested.field], commandField: nested.command };
}

function addressOf(
  fields: EntryFields,
  shape: EntryShape,
): { url: string; means?: RemoteTransport | 'guess' } | undefined {
  for (const field of [...Object.keys(shape.otherUrls), shape.http?.url, shape.sse?.url, 'url']) {
    const url = fields.text(field);
    if (url !== null && field !== undefined) return { url, means: shape.otherUrls[field] };
  }
  return undefined;
}

function guessTransport(url: string): RemoteTransport {
  return /\/sse\/?$/.test(url.split(/[?#]/, 1)[0] ?? '') ? 'sse' : 'http';
}

function toolLists(own: EntryFields, shape: EntryShape): ToolLists {
  const [allow, deny] = [own.list(shape.allowTools), own.list(shape.denyTools)];
  return { ...(allow.length > 0 && !allow.includes('*') && { allow }), ...(deny.length > 0 && { deny }) };
}

function limitMs(own: EntryFields, limit: Limit | undefined): number | null {
  const value = own.number(limit?.field);
  return value === null ? null : value * (limit?.unit === 's' ? 1000 : 1);
}

/** Undefined where the entry says neither. */
function stateOf({ value, section }: Slot, shape: EntryShape): boolean | undefined {
  const off = section.off ?? shape.off;
  const flag = off && valueAt(value, off.field);
  return typeof flag === 'boolean' ? flag !== off?.value : undefined;
}

/** What any entry has, whatever its transport. */
function baseEntry(slot: Slot, { entry: shape, variables }: Dialect): ScopedEntry {
  const own = new EntryFields(slot.value);
  return {
    name: slot.name,
    transport: 'stdio',
    command: null,
    args: [],
    env: {},
    cwd: null,
    url: null,
    headers: {},
    forwardedEnv: own.items(shape.forward).flatMap((item) => stringAt(item) ?? stringAt(item, 'name') ?? []),
    removedEnv: [],
    envFile: null,
    headersFromEnv: {},
    variables,
    roundedFields: [],
    enabled: stateOf(slot, shape) ?? true,
    supervised: false,
    wrapper: null,
    isManager: false,
    sandboxed: shape.sandbox !== undefined && own.raw(shape.sandbox.field) === shape.sandbox.value,
    debugged: shape.debugger !== undefined && Boolean(valueAt(slot.value, ...shape.debugger)),
    startupLimitMs: limitMs(own, shape.timeout),
    callLimitMs: limitMs(own, shape.callTimeout),
    required: own.raw(shape.required) === true,
    tools: toolLists(own, shape),
    location: { entry: slot.path, command: null, args: null },
    ...(slot.scope && { scope: slot.scope, project: slot.project }),
  };
}

/** The real server behind a command line, which may go through our relay. */
function unwrap(argv: string[]): Partial<ClientEntry> {
  const use = recognise(argv);
  if (typeof use !== 'object') return { command: argv[0], args: argv.slice(1), isManager: use === 'manager' };
  const [command = null, ...args] = use.command;
  const elsewhere = use.fromProject ? 'override' : 'inventory';
  const kind = command !== null ? 'command' : use.url === undefined ? elsewhere : 'url';
  return {
    command,
    args,
    ...(use.url !== undefined && { url: use.url, transport: use.transport ?? 'http' }),
    headersFromEnv: mapValues(use.headerVariables, asReference),
    supervised: true,
    wrapper: {
      kind,
      name: use.name,
      stateDir: use.stateDir ?? null,
      argv: argv.slice(0, argv.length - use.command.length),
    },
  };
}

function stdioPart(slot: Slot, { fields, path, commandField }: Body, { stdio }: EntryShape): Partial<ClientEntry> {
  const argv =
    stdio.args === null ? fields.list(commandField) : [fields.text(commandField) ?? '', ...fields.list(stdio.args)];
  if (!argv[0]?.trim()) throw new UserError(`\`${commandField}\` is missing or empty`);
  return {
    env: fields.map(stdio.env),
    removedEnv: fields.keysSetToNull(stdio.env),
    cwd: fields.text(stdio.cwd) || null,
    envFile: fields.text(stdio.envFile),
    roundedFields: [...fields.rounded(stdio.args ?? commandField), ...fields.rounded(stdio.env)],
    location: {
      entry: slot.path,
      command: [...path, commandField],
      args: stdio.args === null ? null : [...path, stdio.args],
    },
    ...unwrap(argv),
  };
}

function headersPart(fields: EntryFields, shape: EntryShape): Partial<ClientEntry> {
  const holder = shape.headers.slice(0, -1).reduce((outer, field) => new EntryFields(outer.raw(field)), fields);
  const [token, tokenVariable] = [fields.text(shape.bearer), fields.text(shape.bearerVariable)];
  return {
    headers: { ...(token && { Authorization: `Bearer ${token}` }), ...holder.map(shape.headers.at(-1)) },
    roundedFields: holder.rounded(shape.headers.at(-1)),
    headersFromEnv: {
      ...mapValues(fields.map(shape.headerVariables), asReference),
      ...(tokenVariable && { Authorization: `Bearer ${asReference(tokenVariable)}` }),
    },
  };
}

/** Undefined for what is no server. Throws where the entry cannot be understood, and warns where only its client cannot. */
function readSlot(slot: Slot, dialect: Dialect, warn: (message: string) => void): ScopedEntry | undefined {
  const shape = dialect.entry;
  const body = bodyOf(slot, shape);
  const { fields } = body;
  const hasCommand = fields.raw(body.commandField) !== undefined;
  const address = addressOf(fields, shape);
  const type = stringAt(fields.raw(shape.typeField) ?? fields.raw('transportType'));
  const spelling = type?.toLowerCase().replace(/[-_]/g, '');
  if (type !== undefined && shape.otherTypes.includes(type)) return undefined;
  if (!hasCommand && !address) {
    if (slot.section.mixed && type === undefined) return undefined;
    throw new UserError(
      isObject(slot.value) ? `it has neither \`${body.commandField}\` nor a URL` : 'it must be a map',
    );
  }
  if (slot.name === '') throw new UserError('it has no name');
  if (spelling !== undefined && !TYPES.has(spelling))
    throw new UserError(`its ${shape.typeField} "${type}" is unknown`);

  const declared = spelling === undefined ? undefined : TYPES.get(spelling);
  if (declared === 'stdio' || (spelling === undefined && hasCommand)) {
    return Object.assign(baseEntry(slot, dialect), stdioPart(slot, body, shape));
  }
  if (!address) throw new UserError(`its ${shape.typeField} is "${type}" but it has no URL`);
  const meant = address.means === 'guess' ? (declared ?? 'guess') : (address.means ?? declared ?? shape.bareUrl);
  if (meant === 'error' && address.url !== '') {
    warn(
      shape.http ? `the client needs a \`${shape.typeField}\` beside the URL` : 'the client takes no URL in this file',
    );
  }
  const transport = meant === 'http' || meant === 'sse' ? meant : guessTransport(address.url);
  return { ...baseEntry(slot, dialect), transport, url: address.url, ...headersPart(fields, shape) };
}

/** What a slot's own value is combined with, for a client that merges entries. */
export interface MergeContext {
  value: unknown;
  inherited: unknown;
  /** A stronger entry always adds to it, so it need not be valid alone. */
  isCompletedLater: boolean;
}

/** Reads one slot into a reading. A bad entry is a fault, and costs no other. */
function readInto(reading: FileEntries, own: Slot, dialect: Dialect, around?: MergeContext): void {
  const { value = own.value, inherited, isCompletedLater } = around ?? {};
  const slot = { ...own, value: mergeFields(inherited, value) };
  const label = slot.name === '' ? `Entry ${slot.path.join('.')}` : `Server "${slot.name}"`;
  const report = (message: string, list = reading.faults): void => {
    if (!isCompletedLater) list.push({ path: slot.path, message: `${label}: ${message}.` });
  };
  const enabled = stateOf(own, dialect.entry);
  const wakes = enabled && stateOf({ ...own, value: inherited }, dialect.entry) === false;
  const onlySwitches = inherited !== undefined && enabled !== undefined && Object.keys(value ?? {}).length === 1;
  try {
    const entry = onlySwitches && !wakes ? undefined : readSlot(slot, dialect, report);
    if (entry) reading.entries.push(entry);
    else if (enabled !== undefined) reading.toggles.push({ name: slot.name, enabled });
    const alone = rejectionsOf(value, dialect);
    const merged = inherited === undefined ? [] : rejectionsOf(slot.value, dialect);
    for (const rejection of alone) report(rejection, reading.rejections);
    for (const rejection of alone.length > 0 ? [] : merged)
      report(`merged with its namesake in another file, ${rejection}`, reading.rejections);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    report(error.message);
  }
}

export function readSlots(dialect: Dialect, slots: Slot[], around?: (slot: Slot) => MergeContext): FileEntries {
  const reading: FileEntries = { entries: [], toggles: [], faults: [], rejections: [] };
  for (const slot of slots) readInto(reading, slot, dialect, around?.(slot));
  return reading;
}

/** The servers in a parsed file. */
export function readEntries(dialect: Dialect, document: unknown, around?: (slot: Slot) => MergeContext): FileEntries {
  const isList = Array.isArray(document) && dialect.sections.some(({ key }) => key.length === 0);
  if (document !== undefined && document !== null && !isObject(document) && !isList) {
    return { ...readSlots(dialect, []), faults: [{ path: [], message: 'The file must hold a map of settings.' }] };
  }
  const { slots, faults } = slotsOf(dialect, document);
  const reading = readSlots(dialect, slots, around);
  return { ...reading, faults: [...faults, ...reading.faults] };
}
