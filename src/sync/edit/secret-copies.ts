// Clients' entries that hold a key itself, be it their own or the value of a stored secret.
import { isDeepStrictEqual } from 'node:util';
import { withTags } from '../../../plugins/entries/launch.ts';
import { inventoryFields } from '../../../plugins/entries/portable.ts';
import type { ClientsReading } from '../../clients/discover.ts';
import { readMarks } from '../../config/secrets-redactor.ts';
import type { ClientEntry, ConfiguredServer } from '../../core/client-entries.ts';
import type { ServerDefinition } from '../../core/definition.ts';
import type { Machine } from '../../core/machine.ts';
import type { OldKey, SecretSwap } from '../../inventory/secret-slots.ts';
import { extractSecrets } from '../../inventory/secrets.ts';
import { keysOf, type ServerKey } from '../../inventory/server-keys.ts';
import { Declined } from '../engine/editor.ts';
import type { SyncJob } from '../engine/execute.ts';
import { type Ledger, ownershipOf } from '../engine/ledger.ts';
import { entryIn } from '../entries/fields.ts';
import { holds, takeOwnership } from '../entries/ownership.ts';
import { convert } from '../import/candidates.ts';
import { type EntryEdit, editJobs } from './jobs.ts';

const launchOf = (machine: Machine, entry: ClientEntry): ServerDefinition => convert(machine, entry, null).definition;

export interface EntryKey extends ServerKey, OldKey {
  server: ConfiguredServer;
  value: string;
}

/** The keys that are written in a client's own entry, named as `import` would name them. */
export function keysIn(machine: Machine, server: ConfiguredServer): EntryKey[] {
  if (server.isManager || server.wrapper?.kind === 'inventory') return [];
  const fields = inventoryFields(launchOf(machine, server));
  const { entry, secrets: values } = extractSecrets(server.name, fields, {}, readMarks(machine.stateDir));
  return keysOf(server.name, entry).flatMap((key) => {
    const value = values[key.name];
    return value === undefined ? [] : { ...key, server, value, values, users: [[server.name, entry]] };
  });
}

export function holdersOf(machine: Machine, { servers }: ClientsReading, swap: SecretSwap): ConfiguredServer[] {
  return servers.filter((server) => {
    const launch = launchOf(machine, server);
    return !isDeepStrictEqual(swap(launch), launch);
  });
}

/** Gives these entries the new value. The history gets no record of it, since the old value is not to come back. */
export function swapJobs(
  machine: Machine,
  reading: ClientsReading,
  holders: readonly ConfiguredServer[],
  { swap, ledger }: { swap: SecretSwap; ledger: Ledger },
): SyncJob[] {
  const editOf = (server: ConfiguredServer): EntryEdit => ({
    server,
    run(editor) {
      const before = entryIn(editor);
      const claim = server.scope === 'user' ? ownershipOf(ledger, server.file, server.name) : undefined;
      editor.put(withTags(editor.target.dialect, swap(editor.value())));
      if (!isDeepStrictEqual(launchOf(machine, entryIn(editor)), swap(launchOf(machine, before))))
        throw new Declined('refused', 'Its client would not read the new value as it is, so it keeps the old one.');
      if (claim && holds(claim, before)) takeOwnership(editor, claim, claim.tools);
      return 'update';
    },
  });
  return editJobs(machine, reading, holders.map(editOf)).map((job) => ({ ...job, reverses: { id: '', files: [] } }));
}
