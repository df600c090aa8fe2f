// What `edit`, `disable` and their reversals write into an entry without a relay must hold in the real client.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { stringify } from 'smol-toml';
import { expect, onTestFinished, test } from 'vitest';
import { world } from './inventory/world.js';
import { program } from './programs.js';

/** A model that refuses every request, and keeps the names of the test server's tools that it was offered. */
async function refusingModel() {
  const offered = new Set();
  const server = createServer(async (request, response) => {
    for (const [name] of (await text(request)).matchAll(/idle_(?:one|two)/g)) offered.add(name);
    response.writeHead(400, { 'content-type': 'application/json' }).end('{"error":{"code":400,"message":"No."}}');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { offered, url: `http://127.0.0.1:${server.address().port}` };
}

/** `turn` is for the clients whose entries can hide a tool. */
const CLIENTS = {
  'claude-code': {
    file: '.claude.json',
    content: (notes, { cwd }) =>
      JSON.stringify({ mcpServers: { notes }, projects: { [cwd]: { hasTrustDialogAccepted: true } } }),
  },
  opencode: {
    file: '.config/opencode/opencode.json',
    content: ({ command, args }) => JSON.stringify({ mcp: { notes: { type: 'local', command: [command, ...args] } } }),
  },
  gemini: {
    file: '.gemini/settings.json',
    content: (notes) =>
      `// Mine.\r\n${JSON.stringify({ security: { auth: { selectedType: 'gemini-api-key' } }, mcpServers: { notes } })}`,
    turn: ['gemini', '--model', 'gemini-2.5-flash', '--approval-mode', 'yolo', '-p', 'Go.'],
  },
  codex: {
    file: '.codex/config.toml',
    content: (notes, { url }) =>
      stringify({
        model: 'scripted',
        model_provider: 'scripted',
        model_providers: { scripted: { name: 'scripted', base_url: url, wire_api: 'responses' } },
        // Or else a turn may begin before the server has started.
        mcp_servers: { notes: { ...notes, required: true } },
      }),
    turn: ['codex', 'exec', 'Go.'],
  },
};

test.each(Object.entries(CLIENTS))('%s obeys an edit, a hidden tool and a switch', async (id, client) => {
  const box = await world(id);
  const { offered, url } = await refusingModel();
  box.write('.gemini/trustedFolders.json', { [box.cwd]: 'TRUST_FOLDER' });
  box.write(client.file, client.content(box.entry('old'), { url, cwd: box.cwd }));
  const env = { ...box.env, TMPDIR: box.userHome, GEMINI_API_KEY: 'scripted', GOOGLE_GEMINI_BASE_URL: url };
  async function seen() {
    if (!client.turn) return { starts: (await box.real()).starts };
    offered.clear();
    const [name, ...args] = client.turn;
    const { starts } = await box.run(program(name), args, { env });
    return { starts, tools: [...offered].sort() };
  }
  const { command, args } = box.entry('new');
  // `ours` ends the line with an option, so the command is given without `--`.
  const launch = ['--set', `command=${command}`, '--set', `args=${JSON.stringify(args)}`, '--env', 'X_MODE=edited'];
  expect((await box.ours('edit', 'notes', '--yes', ...launch)).exitCode).toBe(0);
  expect((await box.ours('edit', 'notes', '--yes', '--hide', 'idle_two')).exitCode).toBe(client.turn ? 0 : 1);
  const edited = {
    starts: [{ args: ['new'], env: { X_MODE: 'edited' } }],
    ...(client.turn && { tools: ['idle_one'] }),
  };
  expect(await seen()).toMatchObject(edited);

  expect((await box.ours('disable', 'notes')).exitCode).toBe(0);
  expect((await seen()).starts).toEqual([]);

  await box.ours('enable', 'notes');
  await box.ours('edit', 'notes', '--yes', '--show', 'idle_two');
  expect(await seen()).toMatchObject({ ...edited, ...(client.turn && { tools: ['idle_one', 'idle_two'] }) });
});
