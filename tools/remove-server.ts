import * as z from 'zod';
import { forAssistant } from '../src/config/way-text.ts';
import { removeServer } from '../src/operations/inventory/remove-server.ts';
import { removalText, withoutDiffs } from '../src/views/edit.ts';
import { defineTool } from './shared/tool.ts';

export const removeServerTool = defineTool({
  name: 'mcp_remove_server',
  description: 'Move any server to the trash.',
  input: { name: z.string(), client: z.string().optional(), project: z.string().optional() },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
  async run(selector, context) {
    const result = forAssistant(await removeServer(context, selector));
    const message = removalText(result);
    return { text: message, data: { ...withoutDiffs(result), message }, isError: !result.ok };
  },
});
