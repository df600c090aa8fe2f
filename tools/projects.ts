import * as z from 'zod';
import { changeProjectSet } from '../src/operations/projects/change-set.ts';
import { projectSet } from '../src/operations/projects/project-set.ts';
import { projectSetText, setChangeText } from '../src/views/projects.ts';
import { unaligned } from './shared/budget.ts';
import { defineTool } from './shared/tool.ts';

// mcp_save_server changes one server or its tools in a project, which keeps this schema short.
export const projectsTool = defineTool({
  name: 'mcp_projects',
  description: "This folder's servers and tools. only: keep just these on here.",
  input: { only: z.array(z.string()).optional() },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
  async run({ only }, context) {
    const more = 'For one server or its tools, call mcp_save_server with this project and enabled, hide or show.';
    if (!only) {
      const message = `${projectSetText(await projectSet(context), unaligned)}\n\n${more}`;
      return { text: message, data: { message } };
    }
    const result = await changeProjectSet(context, { only }, 'assistant');
    const { outcome, ok, command } = result;
    const message = setChangeText(result, unaligned, `Only the user can allow that. Ask them to run: ${command}`);
    return {
      text: message,
      data: { outcome, message },
      isError: !ok || outcome === 'declined' || outcome === 'needs-consent',
    };
  },
});
