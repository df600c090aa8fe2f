import { UserError } from '../../src/core/errors.ts';
import { listAt, stringAt, valueAt } from '../../src/core/json.ts';
import type { ApiCall, ClientApi } from './protocol.ts';

const SERVERS = '/api/mcp/servers/';

const list = (call: ApiCall): Promise<unknown> => call('GET', SERVERS);

/** Rows go by id, and nothing keeps two from sharing a name. */
async function findRow(call: ApiCall, name: string): Promise<{ path: string; url?: string } | undefined> {
  const [row, twin] = listAt(await list(call)).filter((each) => stringAt(each, 'display_name') === name);
  if (twin) throw new UserError(`Unsloth Studio has several servers named "${name}". Rename or remove one there.`);
  if (row === undefined) return undefined;
  return { path: SERVERS + encodeURIComponent(String(valueAt(row, 'id'))), url: stringAt(row, 'url') };
}

export const unsloth: ClientApi = {
  list,

  async save(call, name, entry) {
    const row = await findRow(call, name);
    if (!row) return void (await call('POST', SERVERS, entry));
    // A new URL drops the stored OAuth tokens, so an unchanged one is not sent.
    await call('PUT', row.path, { headers: null, ...entry, url: entry.url === row.url ? undefined : entry.url });
  },

  async remove(call, name) {
    const row = await findRow(call, name);
    if (row) await call('DELETE', row.path);
  },
};
