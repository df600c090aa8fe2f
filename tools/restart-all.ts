import * as z from 'zod';
import { restartAll } from '../src/operations/supervision/restart.ts';
import { restartsText } from '../src/views/restart.ts';
import { defineTool, scopeInput } from './shared/tool.ts';

export const restartAllTool = defineTool({
  name: 'mcp_restart_all',
  description: 'Restart every unhealthy supervised server in your window; with force, healthy ones too.',
  input: { force: z.boolean().optional(), allWindows: z.boolean().optional(), ...scopeInput },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: false },
  async run({ force, allWindows, ...scope }, context) {
    const result = await restartAll(context, scope, { force, allWindows });
    return { text: restartsText(result), data: result, isError: !result.ok };
  },
});
