import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { removeServer } from '../../../src/operations/inventory/remove-server.ts';
import { removeSecret } from '../../../src/operations/inventory/secrets.ts';
import { purgeTrash } from '../../../src/operations/inventory/trash.ts';
import { apply } from '../../../src/operations/sync/apply.ts';
import { importServers } from '../../../src/operations/sync/import.ts';
import { leaks } from '../../e2e/secrets/positions.js';
import { storedFiles } from '../../e2e/secrets/support.js';
import { sandbox } from '../../support/sandbox.js';
import { CODEX, CURSOR, dataOf, GOOSE, inventoryOf, noticesOf, textOf, WRITE } from '../../sync/support.js';

const GONE = 'Gq7m2x9c4v8b1n6z3k5j0h7g2f4d8s1a9p3-"Gone"-w5e6r7t8y9u0i1o2';
const KEPT = 'Kz3k5j0h7g2-kept';
const holding = (box, secret) => storedFiles(box).flatMap(({ path, text }) => (leaks(text, secret) ? path : []));

async function importedAndApplied() {
  const box = sandbox();
  const gone = { command: 'x', env: { PIN: 'z9!', ODD: GONE } };
  box.write(CURSOR, { mcpServers: { gone, kept: { command: 'y', env: { ODD: KEPT } } } });
  box.write(CODEX, `since = 2026-01-01\n[mcp_servers.gone]\ncommand = "x"\nenv = { PIN = "z9!", ODD = '${GONE}' }\n`);
  // No search of the text finds this spelling.
  const folded = `${GONE.slice(0, 20)}\\\n        ${GONE.slice(20).replaceAll('"', '\\"')}`;
  box.write(
    GOOSE,
    `extensions:\n  gone:\n    type: stdio\n    enabled: true\n    cmd: x\n    envs:\n      PIN: "z9!"\n      ODD: "${folded}"\n`,
  );
  await importServers(box.context, WRITE);
  expect((await apply(box.context, WRITE)).files).toHaveLength(3);
  expect(holding(box, GONE).length).toBeGreaterThan(4);
  return box;
}

test('purge leaves no copy of the secrets that went with a server, and keeps the backups and all else in them', {
  tags: 'linux',
}, async () => {
  const box = await importedAndApplied();
  await removeServer(box.context, { name: 'gone' });
  await purgeTrash(box.context);
  expect([holding(box, GONE), holding(box, 'z9!')]).toEqual([[], []]);
  const backups = readdirSync(join(box.stateDir, 'backups'));
  const backupOf = (ending) => `.mcp-manager/backups/${backups.find((name) => name.endsWith(ending))}`;
  expect(dataOf(box, backupOf('-mcp.json')).mcpServers).toEqual({
    gone: { command: 'x', env: { PIN: '[redacted]', ODD: '[redacted]' } },
    kept: { command: 'y', env: { ODD: KEPT } },
  });
  expect(textOf(box, backupOf('config.toml'))).toContain('since = 2026-01-01');
});

test('after secret remove, undo puts back the other entries and never writes a mask', { tags: 'linux' }, async () => {
  const box = await importedAndApplied();
  await removeSecret(box.context, 'GONE_ODD');
  expect(holding(box, GONE)).toEqual([]);
  const plan = await box.json(['undo']);
  expect(noticesOf(plan, 'conflict')).toContainEqual(expect.stringMatching(/^gone cursor: .*has been deleted/));
  expect(dataOf(box, CURSOR).mcpServers.kept).toEqual({ command: 'y', env: { ODD: KEPT } });
  for (const file of [CURSOR, CODEX, GOOSE]) expect(textOf(box, file)).not.toContain('redacted');
});

test('a secret that was typed into the inventory goes too, unless another entry has it', {
  tags: 'linux',
}, async () => {
  const typed = { command: 'x', args: [GONE.replaceAll('"', ''), `-p${KEPT}`] };
  const box = sandbox({ servers: { typed, other: { command: 'y', env: { ODD: KEPT } } } });
  await removeServer(box.context, { name: 'typed' });
  await purgeTrash(box.context, 'typed');
  expect(holding(box, typed.args[0])).toEqual([]);
  expect(holding(box, KEPT)).toContain('backups/last-good-config.json');
});

test('the last good config stays sound where a deleted secret is also a number in it', async () => {
  const box = sandbox({ health: { hangLimitMs: 482913 }, servers: { a: { command: 'x', env: { PIN: '482913' } } } });
  await removeServer(box.context, { name: 'a' });
  await purgeTrash(box.context);
  expect(dataOf(box, '.mcp-manager/backups/last-good-config.json').health).toEqual({ hangLimitMs: 482913 });
});

test("a project's id in a URL is hidden, and its server stays with the client that logs in to it", async () => {
  const box = sandbox();
  const servers = { db: { url: 'https://mcp.example.test/mcp?project_ref=qkzvxjwhmtbpfgdrcnly' } };
  box.write(CURSOR, { mcpServers: servers });
  await importServers(box.context, WRITE);
  expect(inventoryOf(box).db).toMatchObject({ url: expect.stringContaining('=${secret:'), supervise: false });
  expect((await apply(box.context, WRITE)).ok).toBe(true);
  expect(dataOf(box, CURSOR).mcpServers).toEqual(servers);
});
