import { isDeepStrictEqual } from 'node:util';
import type { ClientEntry } from '../../core/client-entries.ts';
import { Declined, type EntryEditor } from '../engine/editor.ts';
import type { Ownership } from '../engine/ledger.ts';
import type { Verb } from '../engine/plan.ts';
import type { TargetAddress } from '../engine/target.ts';
import { fingerprintOf } from './definitions.ts';
import type { DesiredEntry } from './desired.ts';
import { loginInUse, toolPaths, withLaunch, without, withoutLogin } from './launch-fields.ts';

export function ownershipFor(address: TargetAddress, entry: ClientEntry, tools = false): Ownership {
  return { address, name: entry.name, fingerprints: [fingerprintOf(entry, tools)], tools };
}

/** Whether an entry is still as we left it. */
export function holds(claim: Ownership, entry: ClientEntry | undefined): boolean {
  return entry !== undefined && claim.fingerprints.includes(fingerprintOf(entry, claim.tools));
}

/** Records the entry as ours, as it now stands, or lets go of one that is gone. */
export function takeOwnership(editor: EntryEditor, before: Ownership | undefined, tools: boolean): void {
  const entry = editor.entry();
  const after = entry && ownershipFor(editor.target.address, entry, tools);
  if (!isDeepStrictEqual(before, after)) editor.claims.push({ before, after });
}

function withoutRemoteLogin(editor: EntryEditor, existing: unknown): unknown {
  const { dialect, client } = editor.target;
  const [field] = loginInUse(dialect, existing);
  if (!field) return withoutLogin(existing);
  throw new Declined(
    'refused',
    `Its \`${field}\` would be lost. Remove that in ${client.name}, or set \`supervise\` to false.`,
  );
}

/** Makes an entry launch what is wanted, keeps the fields that its client added, and claims it. */
export function writeOwned(editor: EntryEditor, desired: DesiredEntry, claim: Ownership | undefined): Verb {
  const { dialect } = editor.target;
  const existing = editor.value();
  const becomesLocal = editor.entry()?.location.command === null && !desired.remote;
  const loggedOut = becomesLocal ? withoutRemoteLogin(editor, existing) : existing;
  const kept = desired.tools || claim?.tools ? without(loggedOut, toolPaths(dialect)) : loggedOut;
  editor.put(withLaunch(dialect, kept, desired.value));
  takeOwnership(editor, claim, desired.tools);
  return existing === undefined ? 'add' : 'update';
}

export function removeOwned(editor: EntryEditor, claim: Ownership | undefined): Verb {
  editor.put(undefined);
  takeOwnership(editor, claim, false);
  return 'remove';
}
