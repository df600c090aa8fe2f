import * as z from 'zod';
import { forAssistant } from '../src/config/way-text.ts';
import { changeProjectSet } from '../src/operations/projects/change-set.ts';
import { projectSet } from '../src/operations/projects/project-set.ts';
import { projectSetText, setChangeText } from '../src/views/projects.ts';
import { unaligned } from './shared/budget.ts';
import { defineTool } from './shared/tool.ts';

const names = z.array(z.string()).optional();
const toolsByServer = z.record(z.string(), z.array(z.string())).optional();

export const projectsTool = defineTool({
  name: 'mcp_projects',
  description:
    'Show or choose the servers and tools that a folder (default: yours) gets in every client. hide/show: tools by server. The user approves widening.',
  input: {
    project: z.string().optional(),
    only: names,
    add: names,
    remove: names,
    hide: toolsByServer,
    show: toolsByServer,
  },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
  async run({ project, ...change }, context) {
    if (Object.values(change).every((value) => value === undefined)) {
      const message = projectSetText(await projectSet(context, { project }), unaligned);
      return { text: message, data: { message } };
    }
    const result = forAssistant(await changeProjectSet(context, { project, ...change }, 'assistant'));
    const { outcome, ok, command } = result;
    const message = setChangeText(result, unaligned, `Only the user can allow that. Ask them to run: ${command}`);
    return {
      text: message,
      data: { outcome, message },
      isError: !ok || outcome === 'declined' || outcome === 'needs-consent',
    };
  },
});
