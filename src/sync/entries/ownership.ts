import { isDeepStrictEqual } from 'node:util';
import type { ClientEntry } from '../../core/client-entries.ts';
import { Declined, type EntryEditor } from '../engine/editor.ts';
import type { Claim } from '../engine/ledger.ts';
import type { Verb } from '../engine/plan.ts';
import type { Address } from '../engine/target.ts';
import { fingerprintOf } from './definitions.ts';
import type { Wanted } from './desired.ts';
import { isSet, loginFields, toolPaths, withLaunch, without, withoutLogin } from './launch-fields.ts';

export function claimFor(address: Address, entry: ClientEntry, tools = false): Claim {
  return { address, name: entry.name, fingerprints: [fingerprintOf(entry, tools)], tools };
}

/** Whether an entry is still as we left it. */
export function holds(claim: Claim, entry: ClientEntry | undefined): boolean {
  return entry !== undefined && claim.fingerprints.includes(fingerprintOf(entry, claim.tools));
}

/** Records the entry as ours, as it now stands, or lets go of one that is gone. */
export function claimEntry(editor: EntryEditor, before: Claim | undefined, tools: boolean): void {
  const entry = editor.entry();
  const after = entry && claimFor(editor.target.address, entry, tools);
  if (!isDeepStrictEqual(before, after)) editor.claims.push({ before, after });
}

function withoutRemoteLogin(editor: EntryEditor, existing: unknown): unknown {
  const { dialect, client } = editor.target;
  const [field] = Object.entries(loginFields(dialect, existing)).find(([, value]) => isSet(value)) ?? [];
  if (!field) return withoutLogin(existing);
  throw new Declined(
    'refused',
    `Its \`${field}\` would be lost. Remove that in ${client.name}, or set \`supervise\` to false.`,
  );
}

/** Makes an entry launch what is wanted, keeps the fields that its client added, and claims it. */
export function writeOwned(editor: EntryEditor, wanted: Wanted, claim: Claim | undefined): Verb {
  const { dialect } = editor.target;
  const existing = editor.value();
  const becomesLocal = editor.entry()?.location.command === null && !wanted.remote;
  const loggedOut = becomesLocal ? withoutRemoteLogin(editor, existing) : existing;
  const kept = wanted.tools || claim?.tools ? without(loggedOut, toolPaths(dialect)) : loggedOut;
  editor.put(withLaunch(dialect, kept, wanted.value));
  claimEntry(editor, claim, wanted.tools);
  return existing === undefined ? 'add' : 'update';
}

export function removeOwned(editor: EntryEditor, claim: Claim | undefined): Verb {
  editor.put(undefined);
  claimEntry(editor, claim, false);
  return 'remove';
}
