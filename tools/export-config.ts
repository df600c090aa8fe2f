import * as z from 'zod';
import { ownCommand } from '../src/config/own-command.ts';
import { forAssistant } from '../src/config/way-text.ts';
import { UserError } from '../src/core/errors.ts';
import { exportConfig } from '../src/operations/sync/export.ts';
import { joinParagraphs } from '../src/views/layout.ts';
import { noticeLines } from '../src/views/sync.ts';
import { defineTool, LOCAL_READ } from './shared/tool.ts';

/** Half a config is of no use, so a longer one is refused rather than cut. */
const MAX_CHARACTERS = 50_000;

export const exportConfigTool = defineTool({
  name: 'mcp_export_config',
  description:
    'All servers as config text, without secrets. format: json (default), a client id (codex), or mcp-manager (lossless, to import elsewhere).',
  input: { format: z.string().optional(), names: z.array(z.string()).optional() },
  annotations: LOCAL_READ,
  async run(request, context) {
    const exported = forAssistant(exportConfig(context, request));
    const text = joinParagraphs(exported.text.trimEnd(), noticeLines(exported.notices).join('\n'));
    if (text.length > MAX_CHARACTERS) {
      throw new UserError(
        `The export is too long for one answer. Give \`names\`, or run: ${ownCommand('export')} > FILE`,
      );
    }
    return { text, data: exported, isError: !exported.ok && exported.servers.length === 0 };
  },
});
