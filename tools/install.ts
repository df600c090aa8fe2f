import * as z from 'zod';
import { forAssistant } from '../src/config/way-text.ts';
import { UsageError } from '../src/core/errors.ts';
import { quoteUntrusted } from '../src/core/text.ts';
import { type InstallResult, install } from '../src/operations/install/install.ts';
import { isKnownName } from '../src/operations/inventory/edit/places.ts';
import { searchServers } from '../src/operations/packages/discover-packages.ts';
import { listUpdates } from '../src/operations/versions/list.ts';
import { updateServer } from '../src/operations/versions/update.ts';
import type { Context } from '../src/servers/context.ts';
import { type InstallSteps, installText, searchText, unsetInputs } from '../src/views/install.ts';
import { leanReport } from '../src/views/probe.ts';
import { updatesText, updateText } from '../src/views/updates.ts';
import { ofNote, unaligned } from './shared/budget.ts';
import { defineTool, type ToolAnswer, untrusted } from './shared/tool.ts';

const MAX_FOUND = 10;

const STEPS: InstallSteps = {
  give: (result) =>
    unsetInputs(result).some(({ required, secret }) => required && secret)
      ? `Never ask for a key in the chat. The user can type it after running this in a terminal: ${result.command}`
      : 'Call again with `values`.',
  undo: 'mcp_apply with action "undo" reverses it. Until your client has it, mcp_call reaches its tools.',
};

async function search(context: Context, query: string): Promise<ToolAnswer> {
  const findings = await searchServers(context, query, MAX_FOUND);
  const servers = findings.packages.map(({ name, version, description, deprecated, requiredEnv }) => ({
    name,
    ...ofNote({ version, description, deprecated, needs: requiredEnv }),
  }));
  const { more, misses, ok } = findings;
  const data = { untrusted, servers, ...ofNote({ more, error: misses[0]?.message }) };
  return { text: searchText(findings, quoteUntrusted), data, isError: !ok };
}

async function outdated(context: Context): Promise<ToolAnswer> {
  const updates = await listUpdates(context, {});
  const message = updatesText(updates, unaligned, 'call again with its name.');
  return { text: message, data: { ok: updates.ok, message } };
}

function answer(installed: InstallResult): ToolAnswer {
  const result = { ...installed, plan: forAssistant(installed.plan) };
  const { ok, outcome, name, report, clients, command, plan } = result;
  const text = installText(result, quoteUntrusted, STEPS);
  const message = installText({ ...result, report: null }, quoteUntrusted, STEPS);
  const more = ofNote({ clients, command, notices: plan.notices, report: report && leanReport(report) });
  return { text, data: { untrusted, ok, outcome, name, message, ...more }, isError: !ok };
}

export const installTool = defineTool({
  name: 'mcp_install',
  description:
    'Search the MCP registry (query), or install name: a registry name, npm name, uvx:NAME, URL or README snippet. ' +
    "An installed server's name updates it (version: previous goes back); no arguments lists updates. The user approves, and types any key.",
  input: {
    query: z.string().optional(),
    name: z.string().optional(),
    version: z.string().optional(),
    as: z.string().optional().describe('Its name in clients'),
    clients: z.array(z.string()).optional(),
    args: z.array(z.string()).optional(),
    values: z.record(z.string(), z.string()).optional().describe('Settings that it asks for; never keys'),
    keys: z.array(z.string()).optional().describe('Names of further secret variables'),
  },
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  async run({ query, name, as, ...request }, context) {
    if (query !== undefined && name !== undefined) throw new UsageError('Give `query` to search, or `name`, not both.');
    if (query !== undefined) return search(context, query);
    if (name === undefined) return outdated(context);
    if (as !== undefined || !isKnownName(context, name))
      return answer(await install(context, { ...request, source: name, name: as }));
    const { version: to, ...others } = request;
    if (Object.keys(others).length > 0)
      throw new UsageError(
        `"${name}" is installed, so only its version changes here. mcp_save_server changes the rest.`,
      );
    const result = await updateServer(context, { name, to }, 'assistant');
    const { ok, outcome, from } = result;
    const message = updateText(result);
    return { text: message, data: { untrusted, ok, outcome, name, from, to: result.to, message }, isError: !ok };
  },
});
