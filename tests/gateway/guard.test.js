import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { Hono } from 'hono';
import { describe, expect, test } from 'vitest';
import { ensureToken, readToken } from '../../src/config/token.ts';
import { loopbackOnly, requireToken } from '../../src/gateway/guard.ts';
import { root, sandbox } from '../support/sandbox.js';

async function statusOf(guard, headers) {
  const app = new Hono().use(guard).get('/', (c) => c.text('in'));
  return (await app.request('/', { headers })).status;
}

describe('the token', () => {
  test('is made once, for the user alone', { tags: 'posix' }, () => {
    const { stateDir } = sandbox();
    expect(readToken(stateDir)).toBeUndefined();
    expect(ensureToken(stateDir)).toMatch(/^[0-9a-f]{64}$/);
    expect(ensureToken(stateDir)).toBe(readToken(stateDir));
    expect(statSync(join(stateDir, 'token')).mode & 0o777).toBe(0o600);
  });

  test('is the same for processes that race to make it', async () => {
    const stateDir = join(sandbox().userHome, 'new');
    const script = `import('./src/config/token.ts').then((m) => console.log(m.ensureToken(process.argv[1])))`;
    const make = () => execa(process.execPath, ['--import', 'tsx', '-e', script, stateDir], { cwd: root });
    const results = await Promise.all([make(), make(), make(), make()]);
    expect(new Set(results.map(({ stdout }) => stdout))).toEqual(new Set([readToken(stateDir)]));
    expect(readdirSync(stateDir)).toEqual(['token']);
  });

  test('may be typed by hand, with a BOM and CRLF', () => {
    const box = sandbox();
    box.write('.mcp-manager/token', '\ufeffmy-own\r\n');
    expect(ensureToken(box.stateDir)).toBe('my-own');
  });

  test.each(['', '\n', 'two words'])('is refused when the file holds %j', (content) => {
    const box = sandbox();
    box.write('.mcp-manager/token', content);
    expect(() => ensureToken(box.stateDir)).toThrow(/Delete it/);
  });

  test('opens the door only when it is whole', async () => {
    const { stateDir } = sandbox();
    expect(await statusOf(requireToken(stateDir, 'gateway'), { authorization: 'Bearer undefined' })).toBe(401);
    const token = ensureToken(stateDir);
    expect(await statusOf(requireToken(stateDir, 'gateway'), { authorization: `bearer ${token}` })).toBe(200);
    for (const authorization of ['', 'Bearer', token, `Bearer ${token.slice(1)}`, `Bearer ${token}0`]) {
      expect(await statusOf(requireToken(stateDir, 'gateway'), { authorization })).toBe(401);
    }
  });
});

test.each([
  [{ host: '127.0.0.1:4000' }, 200],
  [{ host: 'LOCALHOST:4000', origin: 'http://localhost:4000' }, 200],
  [{ host: '[::1]:4000', origin: 'http://127.0.0.1:4000' }, 200],
  [{}, 403],
  [{ host: 'localhost' }, 403],
  [{ host: 'localhost:4001' }, 403],
  [{ host: 'localhost.example.com:4000' }, 403],
  [{ host: 'localhost:4000', origin: 'null' }, 403],
  [{ host: 'localhost:4000', origin: 'http://localhost:5173' }, 403],
  [{ host: 'localhost:4000', origin: 'http://example.com' }, 403],
])('Host and Origin %j give %i', async (headers, status) => {
  expect(await statusOf(loopbackOnly(4000), headers)).toBe(status);
});
