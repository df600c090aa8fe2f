import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';
import { rawClient, strictServer } from '../../support/peer.js';
import { bin, sandbox } from '../../support/sandbox.js';

export const KEY = 'k3y-of-the-user-91827364';

/** A user of Cursor with the server `notes`, whose script is `~/notes/server.mjs`. */
export function userWith(entry, { prelude = '' } = {}) {
  const box = sandbox();
  const script = box.write('notes/server.mjs', `${prelude}\nawait import(${JSON.stringify(strictServer)});\n`);
  const file = box.write(
    '.cursor/mcp.json',
    `\uFEFF${JSON.stringify({ mcpServers: { notes: entry(script) } }, null, '\t')}\r\n`,
  );
  const text = () => readFileSync(file, 'utf8');
  const written = () => JSON.parse(text().slice(1)).mcpServers.notes;
  return {
    ...box,
    script,
    file,
    text,
    written,
    /** Starts the entry as it is now written. */
    open(more) {
      const { command, args, env } = written();
      const client = rawClient(spawn(command, args, { cwd: box.cwd, env: { ...box.env, ...env, ...more } }));
      onTestFinished(client.close);
      return client;
    },
  };
}

export const needingKey = () =>
  userWith((script) => ({ command: 'node', args: [script] }), {
    prelude: `if (process.env.NOTES_API_KEY !== '${KEY}') { console.error('Error: NOTES_API_KEY environment variable is required'); process.exit(1); }`,
  });

/** The SDK's client of a manager. `answer` is the user, and `heard` is all that passed through the client. */
export async function assistantOf(box, elicitation, answer) {
  const client = new Client({ name: 'cursor', version: '1' }, { capabilities: { elicitation } });
  const heard = [];
  if (elicitation) {
    client.setRequestHandler(ElicitRequestSchema, async ({ params }) => {
      heard.push(params);
      return { action: await answer(params) };
    });
  }
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [bin], env: box.env, cwd: box.cwd }),
  );
  onTestFinished(() => client.close());
  async function call(name) {
    const result = await client.callTool({ name, arguments: { name: 'notes' } });
    heard.push(result);
    return result.structuredContent;
  }
  return { call, heard };
}
