import * as z from 'zod';
import { removeServer } from '../src/operations/inventory/remove-server.ts';
import { removalText } from '../src/views/inventory-edit.ts';
import { defineTool } from './shared/tool.ts';

export const removeServerTool = defineTool({
  name: 'mcp_remove_server',
  description: 'Move an inventory server to the trash; then mcp_apply.',
  input: { name: z.string() },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
  async run({ name }, context) {
    const result = await removeServer(context, name);
    const message = removalText(result);
    return { text: message, data: { ...result, message } };
  },
});
