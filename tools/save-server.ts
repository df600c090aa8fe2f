import * as z from 'zod';
import { saveServer } from '../src/operations/inventory/save-server.ts';
import { saveText } from '../src/views/inventory-edit.ts';
import { defineTool } from './shared/tool.ts';

const text = z.string().optional();
const list = z.array(z.string()).optional();
// The operation checks the values, which keeps this schema short.
const map = z.looseObject({}).optional();

export const saveServerTool = defineTool({
  name: 'mcp_save_server',
  description:
    'Add or update an inventory server; then mcp_apply. Omitted fields stay. The user must approve a new launch or wider reach.',
  input: {
    name: z.string(),
    command: text,
    args: list,
    env: map,
    cwd: text,
    url: text,
    transport: z.enum(['stdio', 'http', 'sse']).optional(),
    headers: map,
    why: text,
    notes: text,
    clients: list,
    enabled: z.boolean().optional(),
  },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
  async run({ name, ...entry }, context) {
    const result = await saveServer(context, { name, entry, existing: 'update' });
    const isError = result.outcome === 'declined' || result.outcome === 'needs-consent';
    const message = saveText(result);
    return { text: message, data: { ...result, message }, isError };
  },
});
