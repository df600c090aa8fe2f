import * as z from 'zod';
import { quoteUntrusted } from '../src/core/text.ts';
import { findTools } from '../src/operations/catalog/find-tools.ts';
import { foundToolsText } from '../src/views/catalog.ts';
import { defineTool, LOCAL_READ } from './shared/tool.ts';

export const findToolsTool = defineTool({
  name: 'mcp_find_tools',
  description: 'Search the tools of all known servers, loaded or not, for use with mcp_call.',
  input: { query: z.string(), schemas: z.boolean().optional(), limit: z.int().min(1).max(50).optional() },
  annotations: LOCAL_READ,
  async run(input, context) {
    const result = await findTools(context, input, 'assistant');
    return { text: foundToolsText(result, quoteUntrusted), data: result };
  },
});
