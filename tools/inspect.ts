import * as z from 'zod';
import { quoteUntrusted } from '../src/core/text.ts';
import { TOKEN_METHOD } from '../src/core/tokens.ts';
import { inspectPackage } from '../src/operations/packages/inspect.ts';
import { inspectionText, nextStep } from '../src/views/packages.ts';
import { leanReport } from '../src/views/probe.ts';
import { defineTool, untrusted } from './shared/tool.ts';

export const inspectTool = defineTool({
  name: 'mcp_inspect',
  description:
    "See a server's tools and token cost before installing it. package: npm name, uvx:NAME or URL. Runs its code if the user consents; else gives metadata and a command.",
  input: { package: z.string(), args: z.array(z.string()).optional() },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  async run(request, context) {
    const result = await inspectPackage(context, request);
    const data = result.ran
      ? { ...leanReport(result), tokenMethod: TOKEN_METHOD }
      : { ...result, next: nextStep(result) };
    return { text: inspectionText(result, quoteUntrusted), data: { untrusted, ...data } };
  },
});
