import * as z from 'zod';
import { quoteUntrusted } from '../src/core/text.ts';
import { callTool as call } from '../src/operations/catalog/call.ts';
import { OwnCopies } from '../src/operations/catalog/own-copies.ts';
import { splitResult } from '../src/views/catalog.ts';
import { joinLines } from '../src/views/layout.ts';
import { defineTool } from './shared/tool.ts';

const copies = new OwnCopies();

export const callTool = defineTool({
  name: 'mcp_call',
  description: "Call a tool of a server that isn't loaded, or that dropped.",
  input: {
    name: z.string().describe('The server'),
    tool: z.string(),
    arguments: z.record(z.string(), z.unknown()).optional(),
  },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  async run({ name, ...request }, context) {
    const result = await call(context, { server: name, ...request }, 'assistant', copies);
    const { text, others } = splitResult(result);
    return {
      text: joinLines(result.note, quoteUntrusted('The result', text)),
      content: others,
      isError: result.isError,
    };
  },
  close: () => copies.close(),
});
