// Each client starts a relay in its own way, and the relay must still know its entry from a copy's.
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'smol-toml';
import { expect, onTestFinished, test } from 'vitest';
import { strictServer } from '../../support/peer.js';
import { sandbox } from '../../support/sandbox.js';
import { program } from './programs.js';

/** It stands in for the user too: the copy edits its own entry, and then fails. */
const SERVER = `import { readFileSync, writeFileSync } from 'node:fs';
const { STAGE, MARK, FILE, REPORTS } = process.env;
if (MARK === 'before-staging') {
  writeFileSync(FILE, readFileSync(FILE, 'utf8').replace(MARK, 'after-staging'));
  throw new Error('something odd');
}
writeFileSync(REPORTS + '/' + STAGE, MARK);
await import(${JSON.stringify(strictServer)});
`;

const json = (key, shape) => (servers, more) =>
  JSON.stringify({ ...more, [key]: shape ? shape(servers) : servers }, null, 2);
const asOpencode = ({ command, args, env }) => ({ type: 'local', command: [command, ...args], environment: env });

/** Codex starts its servers only for a run, and a run needs a model. This one keeps it waiting. */
async function silentModel() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const silent = { name: 'silent', base_url: `http://127.0.0.1:${server.address().port}/v1` };
  return { model_provider: 'silent', model_providers: { silent } };
}

const CLIENTS = {
  'claude-code': {
    file: '.claude.json',
    write: json('mcpServers'),
    run: ['claude', 'mcp', 'list'],
    reference: '${WHERE}',
    more: (project) => ({ projects: { [project]: { hasTrustDialogAccepted: true } } }),
  },
  gemini: {
    file: '.gemini/settings.json',
    write: json('mcpServers'),
    run: ['gemini', 'mcp', 'list'],
    reference: '$WHERE',
  },
  opencode: {
    file: '.config/opencode/opencode.json',
    write: json('mcp', (servers) =>
      Object.fromEntries(Object.entries(servers).map(([key, it]) => [key, asOpencode(it)])),
    ),
    run: ['opencode', 'mcp', 'list'],
    reference: '{env:WHERE}',
  },
  // Codex does not pass CODEX_HOME on to its servers.
  codex: {
    file: 'elsewhere/config.toml',
    write: (servers, more) => stringify({ ...more, mcp_servers: servers }),
    more: silentModel,
    run: ['codex', 'exec', '--skip-git-repo-check', 'hello'],
    reference: 'staging',
  },
};

test.each(Object.entries(CLIENTS))('under %s, a failed copy takes its own edit', async (id, client) => {
  const box = sandbox();
  const file = box.write(client.file, '');
  const env = {
    ...box.env,
    WHERE: 'staging',
    CODEX_HOME: join(box.userHome, 'elsewhere'),
    GEMINI_CLI_TRUST_WORKSPACE: 'true',
  };
  const entry = (STAGE, MARK) => ({
    command: join(box.stateDir, 'bin/mcp-manager'),
    args: ['run', 'db', '--client', id, '--', process.execPath, box.write('server.mjs', SERVER)],
    env: { STAGE, MARK, FILE: file, REPORTS: box.cwd },
  });
  writeFileSync(file, client.write({ db: { command: process.execPath, args: [strictServer] } }));
  expect((await box.cli(['adopt', 'db', '--write'], { env })).exitCode).toBe(0);
  const servers = { db: entry('production', 'untouched'), 'db-staging': entry(client.reference, 'before-staging') };
  writeFileSync(file, client.write(servers, await client.more?.(box.cwd)));

  const [name, ...args] = client.run;
  const running = execa(program(name), args, { cwd: box.cwd, env, extendEnv: false, stdin: 'ignore', reject: false });
  onTestFinished(async () => {
    running.kill();
    await running;
    // Relays write their log as they leave, and must be gone before their folder is.
    await expect.poll(() => readdirSync(join(box.stateDir, 'run')), { timeout: 20_000 }).toEqual([]);
  });
  const report = (stage) => existsSync(join(box.cwd, stage)) && readFileSync(join(box.cwd, stage), 'utf8');
  await expect
    .poll(() => ['production', 'staging'].map(report), { timeout: 45_000 })
    .toEqual(['untouched', 'after-staging']);
});
