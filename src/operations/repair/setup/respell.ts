// An entry under another client's key is often in that client's spelling too.
import { type ClientDescriptor, type Dialect, dialectOf } from '../../../../plugins/descriptor.ts';
import { toDefinition } from '../../../../plugins/entries/portable.ts';
import { readEntries } from '../../../../plugins/entries/read.ts';
import { encodeServer } from '../../../../plugins/entries/write.ts';
import type { ClientFile } from '../../../clients/files.ts';
import type { ClientEntry } from '../../../core/client-entries.ts';
import { unlessRefused } from '../../../core/errors.ts';
import { isObject, valueAt } from '../../../core/json.ts';
import type { Machine } from '../../../core/machine.ts';
import { readPasted } from '../../../sync/import/pasted.ts';

/** Undefined where a client of this dialect would find fault with it. */
function readAs(dialect: Dialect, name: string, value: unknown): ClientEntry | undefined {
  const alone: Dialect = { ...dialect, sections: [{ key: [], layout: 'map', mixed: false }] };
  const { entries, faults, rejections } = readEntries(alone, { [name]: value });
  return faults.length + rejections.length === 0 ? entries[0] : undefined;
}

export function readInAnyDialect(
  name: string,
  value: unknown,
  clients: readonly ClientDescriptor[],
): ClientEntry | undefined {
  const pasted = unlessRefused(() => readPasted(JSON.stringify({ mcpServers: { [name]: value } }), clients).entries);
  if (pasted?.[0]?.name === name) return pasted[0];
  return clients.flatMap((client) => readAs(dialectOf(client), name, value) ?? [])[0];
}

/** The fields that a definition holds all of. Any other would be lost in a new spelling. */
const CARRIED = ['type', 'command', 'args', 'env', 'environment', 'cwd', 'url', 'headers', 'enabled', 'disabled'];

/** The entry as its new file must have it: the very value where that will do. Undefined where it cannot mean the same there. */
export function respelled(
  { userHome }: Machine,
  { client, dialect, project }: ClientFile,
  { name, value }: { name: string; value: unknown },
  clients: readonly ClientDescriptor[],
): unknown {
  const enabled = valueAt(value, 'disabled') !== true && valueAt(value, 'enabled') !== false;
  const isInMap = dialect.sections[0]?.layout === 'map';
  if (isInMap && readAs(dialect, name, value)?.enabled === enabled) return value;
  const entry = readInAnyDialect(name, value, clients);
  const isCarried = isObject(value) && Object.keys(value).every((field) => CARRIED.includes(field));
  if (!entry || !isCarried || entry.wrapper || entry.roundedFields.length > 0) return undefined;
  const { definition, unresolved } = toDefinition(entry, { userHome, project });
  if (unresolved.length > 0) return undefined;
  return unlessRefused(() => encodeServer(client, name, { ...definition, enabled }, { dialect }));
}
