import * as z from 'zod';
import { type ConfigRow, configsText, serverConfigs } from '../../src/operations/config.ts';
import { ofNote, omission, withinBudget } from '../budget.ts';
import { defineTool, LOCAL_READ, scopeInput } from '../tool.ts';

/** A file is named where it changes from the row before. */
function brief(row: ConfigRow, index: number, rows: readonly ConfigRow[]): object {
  const { file, enabled, approved, supervised, ...rest } = row;
  const unusual = { ...(!enabled && { enabled }), ...(!approved && { approved }) };
  return {
    ...ofNote(rest),
    ...(file !== rows[index - 1]?.file ? { file } : file && { file: 'as above' }),
    supervised,
    ...unusual,
  };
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
      return { text, data: { servers: servers.map(brief), ...ofNote({ omitted, problems }) } };
    });
  },
});
