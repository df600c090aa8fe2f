import { type ClientDescriptor, type Dialect, dialectOf } from '../../../plugins/descriptor.ts';
import type { ClientFile } from '../../clients/files.ts';
import { prepareStateDir } from '../../config/load.ts';
import { configFile } from '../../config/settings.ts';
import type { Machine } from '../../core/machine.ts';
import { changeFile, type FileChange, type FileChangeRequest, previewChange } from '../../files/change.ts';
import { FILE_PARTS, type FilePart } from '../../files/parts.ts';
import { GENERIC_CLIENT } from './generic-client.ts';

/** Enough to find a target again, from any folder and with any environment. */
export interface TargetAddress {
  kind: 'servers' | 'api' | 'inventory' | 'instructions' | 'text';
  client: string | null;
  file: string;
  /** The descriptor's path for the file, which tells its dialect. For a file of no client's, it may name a part. */
  rule?: string;
}

export const partAt = ({ rule }: TargetAddress): FilePart | undefined => FILE_PARTS.find((part) => part === rule);

/** Text that sync edits: a file, or what a client's API lists. */
export interface TextTarget {
  address: TargetAddress;
  client?: ClientDescriptor;
  /** Previews the edit or, with `write`, makes it. */
  change(edit: FileChangeRequest['edit'], write: boolean): Promise<FileChange>;
}

export interface SyncTarget extends TargetFormat, Pick<TextTarget, 'change'> {}

/** Whose text it is, and how it writes its servers. */
export interface TargetFormat {
  address: TargetAddress;
  client: ClientDescriptor;
  dialect: Dialect;
}

export function changer(stateDir: string, request: Omit<FileChangeRequest, 'edit'>): SyncTarget['change'] {
  return async (edit, write) =>
    write ? changeFile(stateDir, { ...request, edit }) : previewChange({ ...request, edit });
}

/** A client's lock guards its own state, not the files in projects. */
export const lockOf = (client: ClientDescriptor, rule?: ClientFile['rule']): FileChangeRequest['lock'] =>
  rule?.scope === 'project' ? undefined : client.lock;

export function serversTarget(
  { stateDir }: Machine,
  { client, rule, path }: Pick<ClientFile, 'client' | 'path'> & Partial<Pick<ClientFile, 'rule'>>,
): SyncTarget {
  const dialect = dialectOf(client, rule);
  return {
    address: { kind: 'servers', client: client.id, file: path, rule: JSON.stringify(rule?.path) },
    client,
    dialect,
    change: changer(stateDir, { file: path, format: dialect.format, lock: lockOf(client, rule) }),
  };
}

export function instructionsTarget({ stateDir }: Machine, client: ClientDescriptor, file: string): SyncTarget {
  const address = { kind: 'instructions', client: client.id, file } as const;
  return { address, client, dialect: dialectOf(client), change: changer(stateDir, { file }) };
}

export function inventoryTarget({ stateDir }: Pick<Machine, 'stateDir'>): SyncTarget {
  const file = configFile(stateDir);
  return {
    address: { kind: 'inventory', client: null, file },
    client: GENERIC_CLIENT,
    dialect: { ...dialectOf(GENERIC_CLIENT), sections: [{ key: ['servers'], layout: 'map', mixed: true }] },
    change(edit, write) {
      if (write) prepareStateDir(stateDir);
      return changer(stateDir, { file, format: 'json' })(edit, write);
    },
  };
}
