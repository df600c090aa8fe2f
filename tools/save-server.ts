import * as z from 'zod';
import { forAssistant } from '../src/config/way-text.ts';
import { UsageError } from '../src/core/errors.ts';
import { addOrEditServer } from '../src/operations/inventory/edit-server.ts';
import { askForKey } from '../src/operations/inventory/server-key.ts';
import { assistantEditText, withoutDiffs } from '../src/views/edit.ts';
import { saveText } from '../src/views/inventory-edit.ts';
import { secretText } from '../src/views/secrets.ts';
import { defineTool } from './shared/tool.ts';

const text = z.string().optional();
const list = z.array(z.string()).optional();
// The operation checks the values, which keeps this schema short.
const map = z.looseObject({}).optional();

export const saveServerTool = defineTool({
  name: 'mcp_save_server',
  description:
    'Change any server at once, or add one (then mcp_apply). Omitted fields stay. hide/show: tools. secret: name of a key to rotate; the user types it. The user approves new code.',
  input: {
    name: z.string(),
    command: text,
    args: list,
    env: map,
    cwd: text,
    url: text,
    transport: z.enum(['stdio', 'http', 'sse']).optional(),
    headers: map,
    why: text,
    notes: text,
    clients: list,
    enabled: z.boolean().optional(),
    hide: list,
    show: list,
    client: text,
    project: text,
    secret: text,
  },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
  async run({ name, client, project, secret, ...rest }, context) {
    if (secret !== undefined) {
      if (Object.values(rest).some((value) => value !== undefined))
        throw new UsageError(
          '`secret` goes only with `name`, `client` and `project`. Make other changes in a call of their own.',
        );
      const rotated = forAssistant(await askForKey(context, { name, client, project }, secret));
      const message = secretText(rotated);
      return { text: message, data: { ...withoutDiffs(rotated), message }, isError: !rotated.ok };
    }
    const { hide, show, ...entry } = rest;
    const result = forAssistant(await addOrEditServer(context, { name, client, project, hide, show, entry }));
    const isEdit = 'files' in result;
    const isError = result.outcome === 'declined' || result.outcome === 'needs-consent' || (isEdit && !result.ok);
    const message = isEdit ? assistantEditText(result) : saveText(result);
    return { text: message, data: { ...(isEdit ? withoutDiffs(result) : result), message }, isError };
  },
});
