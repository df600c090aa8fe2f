import { existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { changesOf, withListing } from '../../src/catalog/pins.ts';
import { packageCommandOf, withVersion } from '../../src/versions/command.ts';
import { KeptInstalls } from '../../src/versions/kept.ts';
import { linkInstall } from '../../src/versions/link-install.ts';
import { sandbox } from '../support/sandbox.js';

test.for([
  ['npx -y @acme/notes notes', '2.0', 'npx -y @acme/notes@2.0 notes'],
  ['cmd /c npx --package=notes@^1 serve', '2.0', 'cmd /c npx --package=notes@2.0 serve'],
  ['pnpm dlx notes@1.0.0', 'latest', 'pnpm dlx notes@latest'],
  ['uvx --python 3.12 notes[cli] notes', '2.0', 'uvx --python 3.12 notes[cli]@2.0 notes'],
  ['uv tool run --from notes>=1 notes', '2.0', 'uv tool run --from notes==2.0 notes'],
  ['uvx notes==1.0', 'latest', 'uvx notes'],
  ['pipx run notes', '2.0', 'pipx run notes==2.0'],
])('%s at %s is %s', ([line, version, expected]) => {
  const [command, ...args] = line.split(' ');
  expect([command, ...withVersion(packageCommandOf({ command, args }), args, version)].join(' ')).toBe(expected);
});

test('a kept install outlives the one that npm replaces or rewrites', async () => {
  const box = sandbox();
  const [code, record] = ['demo/bin.js', '.package-lock.json'].map((path) =>
    box.write(`npx/node_modules/${path}`, 'old'),
  );
  await linkInstall(join(box.userHome, 'npx'), join(box.userHome, 'kept'));
  rmSync(code);
  writeFileSync(record, 'new');
  const kept = (path) => readFileSync(join(box.userHome, 'kept/node_modules', path), 'utf8');
  expect([kept('demo/bin.js'), kept('.package-lock.json')]).toEqual(['old', 'old']);
});

test('two installs are kept, with any that still runs, and those of a server long unused go', async () => {
  const { stateDir } = sandbox();
  const [kept, unused] = ['notes', 'unused'].map((name) => new KeptInstalls(stateDir, name));
  const keep = async (store, id, daysAgo) => {
    await store.keep({ id, release: id, save: async () => {} }, ['launch'], 100);
    const install = store.list().find((one) => one.id === id);
    const then = new Date(Date.now() - daysAgo * 86_400_000);
    utimesSync(join(install.folder, 'kept.json'), then, then);
    return install;
  };
  const forgotten = await keep(unused, '1', 200);
  kept.hold(await keep(kept, '1', 4));
  for (const id of ['2', '3', '4']) await keep(kept, id, 5 - Number(id));
  expect(kept.list().map(({ id }) => id)).toEqual(['4', '3', '1']);
  expect(existsSync(forgotten.folder)).toBe(false);
});

test('choosing a version accepts the tools that were shown, and no others', () => {
  const who = { name: 'notes', client: null, project: null };
  const listing = (version, ...hashes) => ({
    package: version && `notes@${version}`,
    view: '',
    tools: hashes.map((hash) => ({ hash, definition: { name: hash[0] } })),
  });
  const record = {
    ...withListing(undefined, listing('1', 'a1'), who),
    chosen: [{ package: 'notes@2', hashes: ['a2', 'b2'] }],
  };
  const changes = (seen, isEnforced) => changesOf(withListing(record, seen, who, isEnforced));
  expect(changes(listing('2', 'a2', 'b2'))).toBeUndefined();
  expect(changes(listing(null, 'a2', 'b2'))).toBeUndefined();
  expect(changes(listing('2', 'a3', 'b2')).changed).toHaveLength(1);
  expect(changes(listing('3', 'a2', 'b2')).package).toEqual({ before: 'notes@1', after: 'notes@3' });
  expect(changes(listing('2', 'a2', 'b2', 'c2'), true).added).toEqual([{ name: 'c' }]);
});
