import { type ClientDescriptor, type Dialect, dialectOf } from '../../../plugins/descriptor.ts';
import type { ClientFile } from '../../clients/files.ts';
import { prepareHome } from '../../config/load.ts';
import { configFile } from '../../config/settings.ts';
import type { JsonObject } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import { type ChangeRequest, changeFile, type FileChange, previewChange } from '../../files/change.ts';
import { GENERIC_CLIENT } from './generic-client.ts';

/** Enough to find a target again, from any folder and with any environment. */
export interface Address {
  kind: 'servers' | 'api' | 'inventory' | 'instructions';
  client: string | null;
  file: string;
  /** The descriptor's path for the file, which tells its dialect. */
  rule?: string;
}

/** Text that sync edits: a file, or what a client's API lists. */
export interface Target extends Shape {
  /** Previews the edit or, with `write`, makes it. */
  change(edit: ChangeRequest['edit'], write: boolean): Promise<FileChange>;
}

/** Whose text it is, and how it spells its servers. */
export interface Shape {
  address: Address;
  client: ClientDescriptor;
  dialect: Dialect;
  /** What a new file must hold besides its servers. */
  skeleton: JsonObject;
}

function changer(home: string, request: Omit<ChangeRequest, 'edit'>): Target['change'] {
  return async (edit, write) => (write ? changeFile(home, { ...request, edit }) : previewChange({ ...request, edit }));
}

export function serversTarget(
  { home }: Machine,
  { client, rule, path }: Pick<ClientFile, 'client' | 'path'> & Partial<Pick<ClientFile, 'rule'>>,
): Target {
  const dialect = dialectOf(client, rule);
  // A client's lock guards its own state, not the files in projects.
  const lock = rule?.scope === 'project' ? undefined : client.lock;
  return {
    address: { kind: 'servers', client: client.id, file: path, rule: JSON.stringify(rule?.path) },
    client,
    dialect,
    skeleton: client.skeleton,
    change: changer(home, { file: path, format: dialect.format, lock }),
  };
}

export function instructionsTarget({ home }: Machine, client: ClientDescriptor, file: string): Target {
  const address = { kind: 'instructions', client: client.id, file } as const;
  return { address, client, dialect: dialectOf(client), skeleton: {}, change: changer(home, { file }) };
}

export function inventoryTarget({ home }: Machine): Target {
  const file = configFile(home);
  return {
    address: { kind: 'inventory', client: null, file },
    client: GENERIC_CLIENT,
    dialect: { ...dialectOf(GENERIC_CLIENT), sections: [{ key: ['servers'], layout: 'map', mixed: true }] },
    skeleton: {},
    change(edit, write) {
      if (write) prepareHome(home);
      return changer(home, { file, format: 'json' })(edit, write);
    },
  };
}
