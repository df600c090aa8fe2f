import * as z from 'zod';
import { type ConfigRow, serverConfigs } from '../src/operations/supervision/config.ts';
import { configsText } from '../src/views/config.ts';
import { ofNote, omission, withFileOnce, withinBudget } from './shared/budget.ts';
import { defineTool, LOCAL_READ, scopeInput } from './shared/tool.ts';

function brief({ enabled, approved, supervised, ...rest }: ConfigRow): object {
  const unusual = { ...(!enabled && { enabled }), ...(!approved && { approved }) };
  return { ...ofNote(rest), supervised, ...unusual };
}

export const configTool = defineTool({
  name: 'mcp_config',
  description: "A server's launch command, file and scope, and which entry wins. Secrets are masked.",
  input: { name: z.string().optional(), ...scopeInput },
  annotations: LOCAL_READ,
  async run(input, context) {
    const result = await serverConfigs(context, input);
    return withinBudget(Math.max(result.servers.length, result.problems.length), (items) => {
      const [servers, problems] = [result.servers.slice(0, items), result.problems.slice(0, items)];
      const omitted = omission(result.servers.slice(items), 'Ask for one by name.');
      const text = [configsText({ servers, problems }), omitted].filter(Boolean).join('\n\n');
      return { text, data: { servers: withFileOnce(servers).map(brief), ...ofNote({ omitted, problems }) } };
    });
  },
});
