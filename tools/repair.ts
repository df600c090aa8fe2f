import * as z from 'zod';
import { repair } from '../src/operations/repair/repair.ts';
import { repairsText } from '../src/views/repair.ts';
import { withinBudget } from './shared/budget.ts';
import { defineTool, scopeInput } from './shared/tool.ts';

export const repairTool = defineTool({
  name: 'mcp_repair',
  description: 'Fix a broken server (no name: all) and prove it. The user approves each change and types any key.',
  input: { name: z.string().optional(), ...scopeInput },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: true },
  async run(scope, context) {
    const { ok, repairs } = await repair(context, scope);
    const answer = withinBudget({ repairs }, (shown) => ({
      text: repairsText({ ok, ...shown }),
      data: { ok, ...shown },
    }));
    return { ...answer, isError: !ok };
  },
});
