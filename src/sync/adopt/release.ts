import { isDeepStrictEqual } from 'node:util';
import { mergeFields } from '../../../plugins/entries/merge.ts';
import { Verbatim } from '../../../plugins/formats/index.ts';
import type { ClientEntry, Wrapper } from '../../core/client-entries.ts';
import { type JsonPath, mapValues, stringAt, valueAt } from '../../core/json.ts';
import { parseRunArguments } from '../../core/run-arguments.ts';
import { Declined, type EntryEditor } from '../engine/editor.ts';
import type { LedgerStep } from '../engine/ledger.ts';
import { reverseStep } from '../engine/reverse.ts';
import { loginFields, type RemoteServer, remoteEntry, withLaunch } from '../entries/launch-fields.ts';

/** What an emptied list of arguments was before adoption: absent, null or empty. */
function formerArgs(
  { document, target }: EntryEditor,
  { location }: ClientEntry,
  args: JsonPath,
  adoption?: LedgerStep,
): unknown {
  if (adoption) {
    const former = valueAt(adoption.before, ...args.slice(location.entry.length));
    return Array.isArray(former) ? [] : former;
  }
  // Adoption appends a missing list to its entry, so one that stands elsewhere was there already.
  const isLast = Object.keys(valueAt(document.value, ...args.slice(0, -1)) ?? {}).at(-1) === args.at(-1);
  return isLast && !Object.hasOwn(target.dialect.entry.stdio.set, args.at(-1) ?? '') ? undefined : [];
}

/** The command as the file once spelled it. A list may have needed it quoted. */
function formerCommand(moved: Verbatim | undefined, command: unknown, adoption?: LedgerStep): unknown {
  const { value, source } = adoption?.edits.at(-1)?.reversal ?? {};
  return source !== undefined && isDeepStrictEqual(value, command) ? new Verbatim(value, source) : (moved ?? command);
}

function unwrapCommand(editor: EntryEditor, entry: ClientEntry, { argv }: Wrapper, adoption?: LedgerStep): void {
  const { document } = editor;
  const { command, args } = entry.location;
  if (command === null) return;
  if (args === null) {
    editor.track(document.removeItems(command, 0, argv.length));
    return;
  }
  const moved = [...args, argv.length - 1];
  editor.track(
    document.set(command, formerCommand(document.verbatim(moved), valueAt(document.value, ...moved), adoption)),
  );
  const former = entry.args.length === 0 ? formerArgs(editor, entry, args, adoption) : [];
  editor.track(Array.isArray(former) ? document.removeItems(args, 0, argv.length) : document.set(args, former));
}

/** The remote server that an entry's relay connects to, in the client's own syntax. */
export function remoteBehind({ env }: ClientEntry, { argv }: Wrapper): RemoteServer {
  const { url = '', transport = 'http', headerVariables } = parseRunArguments(argv.slice(argv.indexOf('run') + 1));
  const carried = Object.entries(headerVariables);
  const isOwn = ([, variable]: [string, string]): boolean => stringAt(env, variable) !== undefined;
  return {
    transport,
    url,
    headers: mapValues(Object.fromEntries(carried.filter(isOwn)), (variable) => env[variable] ?? ''),
    headerVariables: Object.fromEntries(carried.filter((header) => !isOwn(header))),
  };
}

function reversedExactly(editor: EntryEditor, adoption: LedgerStep): boolean {
  try {
    reverseStep(editor, adoption);
    return true;
  } catch (error) {
    if (error instanceof Declined) return false;
    throw error;
  }
}

function unwrapUrl(editor: EntryEditor, entry: ClientEntry, wrapper: Wrapper, adoption?: LedgerStep): void {
  if (adoption && reversedExactly(editor, adoption)) return;
  const { dialect, client } = editor.target;
  const remote = remoteBehind(entry, wrapper);
  const fields = remoteEntry(dialect, remote);
  if (!fields)
    throw new Declined('refused', `${client.name} cannot reach an ${remote.transport} server without the relay.`);
  if (!dialect.entry.headerVariables && Object.keys(remote.headerVariables).length > 0) {
    throw new Declined('refused', 'It takes a header from a variable that the entry does not set. Edit it by hand.');
  }
  editor.put(mergeFields(loginFields(dialect, adoption?.before), withLaunch(dialect, editor.value(), fields)));
}

/** The project's own entry then applies again. */
function removeOverride(editor: EntryEditor, adoption?: LedgerStep): void {
  if (!adoption || adoption.before !== undefined || !reversedExactly(editor, adoption)) editor.put(undefined);
}

/** Takes the relay out of an entry. The entry alone is enough; a record of its adoption only settles the spelling. */
export function releaseEntry(editor: EntryEditor, adoption?: LedgerStep): void {
  const entry = editor.entry();
  const wrapper = entry?.wrapper;
  if (!entry || !wrapper) throw new Declined('unchanged', 'It is not adopted.');
  if (wrapper.kind === 'inventory') {
    throw new Declined('skipped', 'It comes from the inventory. Set `supervise` to false there, and apply.');
  }
  if (wrapper.kind === 'override') removeOverride(editor, adoption);
  else if (wrapper.kind === 'url') unwrapUrl(editor, entry, wrapper, adoption);
  else unwrapCommand(editor, entry, wrapper, adoption);
}
