import * as z from 'zod';
import { type ConfigRow, serverConfigs } from '../src/operations/supervision/config.ts';
import { configsText } from '../src/views/config.ts';
import { joinParagraphs } from '../src/views/layout.ts';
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
    return withinBudget({ ...result }, ({ servers, problems }) => {
      const omitted = omission(result.servers.slice(servers.length));
      const text = joinParagraphs(configsText({ servers, problems }), omitted);
      return { text, data: { servers: withFileOnce(servers).map(brief), ...ofNote({ omitted, problems }) } };
    });
  },
});
