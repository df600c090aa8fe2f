// @module-tag linux
// Whose variables a copy gets that the page starts, and what the page says where it cannot see the client's.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../support/free-port.js';
import { dashboardBox, startDashboard } from './support.js';

const KEY = 'the-right-key-0123456789';
const keyed = (env) => ({ command: process.execPath, args: [join(import.meta.dirname, 'keyed-server.js')], env });

/** A process that passes for a window of Claude Code. */
async function openWindow(box, env) {
  const script = box.write('bin/claude.js', 'process.stdin.resume();');
  const child = spawn(process.execPath, [script], { cwd: box.cwd, env: { ...box.env, ...env } });
  onTestFinished(() => child.kill());
  await once(child, 'spawn');
}

async function pageOf(box, holdersEnv = {}) {
  Object.assign(box.env, holdersEnv);
  await startDashboard(box, ['--no-open']);
  return async (action, name) =>
    (await box.post(action, action === 'repair' ? { servers: [{ name }] } : { name })).result;
}

test("a copy gets the variables of its client's open window, and they are neither shown nor stored", async () => {
  const box = await dashboardBox();
  const telling = { command: 'sh', args: ['-c', 'echo "Error: bad value $0" >&2; exit 1', '${NOTES_TOKEN}'] };
  box.write('.claude.json', { mcpServers: { notes: keyed({ API_KEY: '${NOTES_TOKEN}' }), telling } });
  await openWindow(box, { NOTES_TOKEN: KEY });
  const press = await pageOf(box, { NOTES_TOKEN: 'the-holders-stale-key' });
  expect(await press('probe', 'notes')).toMatchObject({ ok: true });
  expect((await press('repair', 'notes')).repairs).toMatchObject([{ outcome: 'nothing-wrong' }]);
  const said = JSON.stringify([await press('probe', 'telling'), await press('diagnose', 'telling')]);
  expect(said).toContain('bad value');
  const files = readdirSync(box.stateDir, { recursive: true, withFileTypes: true }).filter((one) => one.isFile());
  expect([said, ...files.map(({ parentPath, name }) => readFileSync(join(parentPath, name)))].join()).not.toContain(
    KEY,
  );
});

test("a variable that the client's window lacks is missing, though the port's holder has it", async () => {
  const box = await dashboardBox();
  box.write('.claude.json', { mcpServers: { notes: keyed({ API_KEY: '${NOTES_TOKEN}' }) } });
  await openWindow(box, {});
  const press = await pageOf(box, { NOTES_TOKEN: KEY });
  expect(await press('diagnose', 'notes')).toMatchObject({ condition: 'broken', cause: 'missing-env' });
});

test("where the client's environment is not seen, the page says so and does not blame the entry", async () => {
  const box = await dashboardBox({ servers: { own: keyed({ API_KEY: '${env:OWN_TOKEN}' }) } });
  const mcpServers = {
    unset: keyed({ API_KEY: '${env:NOTES_TOKEN}' }),
    stale: keyed({ API_KEY: '${env:STALE_TOKEN}' }),
    inherited: keyed({}),
    proxied: { url: `http://127.0.0.1:${await freePort()}/mcp` },
    empty: keyed({ API_KEY: '' }),
    absent: { command: 'no-such-program', env: { API_KEY: '${env:NOTES_TOKEN}' } },
  };
  box.write('.cursor/mcp.json', { mcpServers });
  const press = await pageOf(box, {
    STALE_TOKEN: 'stale-key-0123',
    HTTP_PROXY: `http://127.0.0.1:${await freePort()}`,
  });
  const summary = expect.stringMatching(/^We cannot see the environment of/);
  for (const name of ['unset', 'stale', 'inherited', 'proxied', 'own']) {
    expect(await press('probe', name), name).toMatchObject({ ok: false, diagnosis: { summary } });
    expect(await press('diagnose', name), name).toMatchObject({ condition: 'unchecked', summary, repair: null });
    expect((await press('repair', name)).repairs, name).toMatchObject([{ outcome: 'not-repaired', message: summary }]);
  }
  for (const name of ['empty', 'absent']) expect(await press('diagnose', name)).toMatchObject({ condition: 'broken' });
});
