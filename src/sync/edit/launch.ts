import { asReference } from '../../../plugins/entries/portable.ts';
import { WHOLE_VARIABLE } from '../../../plugins/entries/write.ts';
import { serverArgv } from '../../clients/launch-view.ts';
import { readMarks } from '../../config/secrets-redactor.ts';
import type { ClientEntry, Wrapper } from '../../core/client-entries.ts';
import { mapValues, valueAt } from '../../core/json.ts';
import type { LaunchPatch } from '../../core/launch-patch.ts';
import type { Machine } from '../../core/machine.ts';
import type { RemoteTransport } from '../../core/servers.ts';
import { carryHeaders, checkUrl, checkVariablesPass } from '../adopt/adopt.ts';
import { remoteBehind } from '../adopt/release.ts';
import { Declined, type EntryEditor } from '../engine/editor.ts';
import { bodyPath, changeList, entryIn, setField, setMembers, setWords } from '../entries/fields.ts';
import { inFolder, outOfFolder } from '../entries/folder-shim.ts';
import { remoteEntry, stdioEntry, withLaunch, withoutLogin } from '../entries/launch-fields.ts';

type Members = Readonly<Record<string, string | null>>;

/** A change to a local or a remote server. `headers` merges by name as `env` does. */
export interface EntryPatch extends LaunchPatch {
  url?: string;
  transport?: RemoteTransport;
  headers?: Members;
}

const REMOTE_OPTIONS = ['--url', '--transport', '--header-env'];

function refuse(message: string): never {
  throw new Declined('refused', message);
}

/** The relay's own words, without those that say what it connects to. */
function relayWords({ argv }: Wrapper): string[] {
  const isRemoteOption = (word: string): boolean => REMOTE_OPTIONS.includes(word.split('=')[0] ?? '');
  return argv.filter(
    (word, at) => word !== '--' && !isRemoteOption(word) && !REMOTE_OPTIONS.includes(argv[at - 1] ?? ''),
  );
}

function setArgv(editor: EntryEditor, { location }: ClientEntry, argv: readonly string[]): void {
  const { client, dialect } = editor.target;
  if (!dialect.entry.stdio.spacesInCommand && /\s/.test(argv[0] ?? ''))
    refuse(`${client.name} allows no spaces in a command.`);
  if (location.command === null) return;
  if (location.args !== null) setField(editor, location.command, argv[0]);
  setWords(editor, location.args ?? location.command, argv.slice(location.args === null ? 0 : 1));
}

function setVariables(editor: EntryEditor, entry: ClientEntry, env: Members): void {
  const { stdio, forward } = editor.target.dialect.entry;
  const body = bodyPath(editor, entry);
  const names = Object.keys(env);
  const forbidden = names.find((name) => env[name] !== null && stdio.forbiddenEnv.includes(name.toUpperCase()));
  if (forbidden) refuse(`${editor.target.client.name} takes no value for ${forbidden}.`);
  const passed = forward ? names.filter((name) => env[name] === asReference(name)) : [];
  setMembers(
    editor,
    [...body, stdio.env],
    mapValues(env, (value, name) => (passed.includes(name) ? null : value)),
  );
  if (forward)
    changeList(
      editor,
      [...body, forward],
      passed,
      names.filter((name) => !passed.includes(name)),
    );
}

/** Removes the variables in which an adopted remote entry carries its headers. */
const withoutCarriers = ({ headersFromEnv, env }: ClientEntry): Members =>
  Object.fromEntries(
    Object.keys(env).flatMap((name) =>
      Object.values(headersFromEnv).includes(asReference(name)) ? [[name, null]] : [],
    ),
  );

function patchLocal(machine: Machine, editor: EntryEditor, entry: ClientEntry, patch: EntryPatch): void {
  if (patch.headers || patch.transport) refuse('It is a local server, which has no headers or transport.');
  const { dialect } = editor.target;
  const { command = entry.command ?? '', args = entry.args } = patch;
  let argv: readonly string[] = [command, ...args];
  if (entry.location.command === null) {
    editor.put(withLaunch(dialect, withoutLogin(editor.value()), stdioEntry(dialect, [...argv], {}, [])));
    patchLocal(machine, editor, entryIn(editor), patch);
    return;
  }
  const { cwd: cwdField } = dialect.entry.stdio;
  if (cwdField === undefined) {
    const bare = outOfFolder(argv);
    const { cwd = bare.folder ?? outOfFolder(serverArgv(entry)).folder } = patch;
    argv = cwd === null ? bare.argv : inFolder(machine.platform, cwd, bare.argv);
  } else if (patch.cwd !== undefined) setField(editor, [...bodyPath(editor, entry), cwdField], patch.cwd ?? undefined);
  const { wrapper } = entry;
  const relay = wrapper?.kind === 'url' ? [...relayWords(wrapper), '--'] : (wrapper?.argv ?? []);
  setArgv(editor, entry, [...relay, ...argv]);
  setVariables(editor, entry, { ...withoutCarriers(entry), ...patch.env });
  if (wrapper && patch.env) checkVariablesPass(machine, entryIn(editor));
}

/** Header names match in any case. */
function withoutHeaders(headers: Record<string, string>, names: Members): Record<string, string> {
  const gone = Object.keys(names).map((name) => name.toLowerCase());
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !gone.includes(name.toLowerCase())));
}

function patchRelayed(machine: Machine, editor: EntryEditor, entry: ClientEntry, wrapper: Wrapper, patch: EntryPatch) {
  const isRemote = wrapper.kind === 'url';
  const old = isRemote ? remoteBehind(entry, wrapper) : undefined;
  const { url = old?.url ?? '', transport = old?.transport, headers: changes = {} } = patch;
  if (patch.url !== undefined) checkUrl(url, entry, readMarks(machine.stateDir));
  const given = Object.entries(changes).flatMap(([name, value]) => (value === null ? [] : [[name, value] as const]));
  const { flags, env } = carryHeaders(editor, {
    ...entry,
    headers: { ...withoutHeaders(old?.headers ?? {}, changes), ...Object.fromEntries(given) },
    headersFromEnv: mapValues(withoutHeaders(old?.headerVariables ?? {}, changes), asReference),
  });
  const words = ['--url', url, ...(transport === 'sse' ? ['--transport', 'sse'] : []), ...flags];
  setArgv(editor, entry, [...relayWords(wrapper), ...words]);
  const stale = isRemote ? withoutCarriers(entry) : mapValues(entry.env, () => null);
  setVariables(editor, entry, { ...stale, ...env, ...patch.env });
}

function setHeader(editor: EntryEditor, entry: ClientEntry, header: string, value: string | null): void {
  const shape = editor.target.dialect.entry;
  const body = bodyPath(editor, entry);
  const isLogin = /^authorization$/i.test(header);
  const [, scheme, variable] = WHOLE_VARIABLE.exec(value ?? '') ?? [];
  const asBearer = isLogin && scheme && shape.bearerVariable ? variable : undefined;
  const asVariable = !scheme && shape.headerVariables ? variable : undefined;
  const put = (map: readonly string[], text: string | null): void => {
    const names = Object.keys(valueAt(editor.document.value, ...body, ...map) ?? {});
    const spelling = names.find((name) => name.toLowerCase() === header.toLowerCase()) ?? header;
    setMembers(editor, [...body, ...map], { [spelling]: text });
  };
  put(shape.headers, (asBearer ?? asVariable) ? null : value);
  if (shape.headerVariables) put([shape.headerVariables], asVariable ?? null);
  if (isLogin && shape.bearer) setField(editor, [...body, shape.bearer], undefined);
  if (isLogin && shape.bearerVariable) setField(editor, [...body, shape.bearerVariable], asBearer);
}

function patchRemote(editor: EntryEditor, entry: ClientEntry, patch: EntryPatch): void {
  const { client, dialect } = editor.target;
  const { url = entry.url ?? '', transport = entry.transport === 'sse' ? 'sse' : 'http' } = patch;
  if (Object.values(patch.env ?? {}).some((value) => value !== null))
    refuse('It is a remote server, which takes headers and no variables.');
  let headers = patch.headers;
  if (transport === entry.transport) {
    const body = bodyPath(editor, entry);
    const field = Object.entries(valueAt(editor.document.value, ...body) ?? {}).find(([, text]) => text === entry.url);
    setField(editor, [...body, field?.[0] ?? 'url'], url);
  } else {
    const fields = remoteEntry(dialect, { transport, url, headers: {}, headerVariables: {} });
    if (!fields) refuse(`${client.name} cannot reach an ${transport} server without the relay. Adopt it first.`);
    editor.put(withLaunch(dialect, editor.value(), fields));
    headers = { ...entry.headers, ...entry.headersFromEnv, ...headers };
  }
  for (const [header, value] of Object.entries(headers ?? {})) setHeader(editor, entryIn(editor), header, value);
}

/** Changes what a client's own entry starts, behind its relay if it has one. The values are in the client's syntax. */
export function patchEntry(machine: Machine, editor: EntryEditor, patch: EntryPatch): void {
  const entry = entryIn(editor);
  const { wrapper } = entry;
  if (wrapper?.kind === 'inventory') refuse('It runs the server of the inventory now. Try again.');
  const isLocal = patch.command !== undefined || (patch.url === undefined && entry.url === null);
  if (!isLocal && (patch.args?.length || patch.cwd)) refuse('It is a remote server, which has no arguments or folder.');
  if (isLocal) patchLocal(machine, editor, entry, patch);
  else if (wrapper) patchRelayed(machine, editor, entry, wrapper, patch);
  else patchRemote(editor, entry, patch);
  for (const key of patch.dropKeys ?? []) setField(editor, [...bodyPath(editor, entryIn(editor)), key], undefined);
}
