import { listAt, stringAt, valueAt } from '../../src/core/json.ts';
import type { ApiCall, ClientApi } from './protocol.ts';

const list = (call: ApiCall): Promise<unknown> => call('GET', '/api/mcp');

export const ajean: ClientApi = {
  list,

  // Saving switches a server on and shows all of its tools again, so both are read first and put back.
  async save(call, name, { disabled, ...entry }) {
    const before = listAt(await list(call), 'servers').find((row) => stringAt(row, 'name') === name);
    await call('POST', '/api/mcp/save', { enabled: valueAt(before, 'enabled') !== false, ...entry });
    for (const tool of new Set([...listAt(before, 'disabled'), ...listAt(disabled)])) {
      await call('POST', '/api/mcp/tool', { name, tool, on: false });
    }
  },

  async remove(call, name) {
    await call('POST', '/api/mcp/delete', { name });
  },
};
