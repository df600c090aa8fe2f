import * as z from 'zod';
import { restartServer } from '../src/operations/supervision/restart.ts';
import { restartsText } from '../src/views/restart.ts';
import { defineTool, scopeInput } from './shared/tool.ts';

export const restartTool = defineTool({
  name: 'mcp_restart',
  description: 'Restart a supervised server in your window. Skips a healthy one unless force. Its state is lost.',
  input: { name: z.string(), force: z.boolean().optional(), allWindows: z.boolean().optional(), ...scopeInput },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: false },
  async run({ force, allWindows, ...selector }, context) {
    const result = await restartServer(context, selector, { force, allWindows });
    return { text: restartsText(result), data: result, isError: !result.ok };
  },
});
