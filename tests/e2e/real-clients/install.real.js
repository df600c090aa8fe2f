// A server's whole life in three real clients, with a key that none of their files holds.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSecrets } from '../../../src/config/secrets.ts';
import { KEY, withRegistries } from '../../install/support.js';
import { peer, textOf } from '../../support/peer.js';
import { world } from './inventory/world.js';
import { program } from './programs.js';

const CONNECTED = {
  claude: /^notes: .* Connected$/m,
  gemini: /^. notes\b.* - Connected$/m,
  opencode: /✓ notes connected/,
};
const ALL = Object.keys(CONNECTED);
const NEW_KEY = `${KEY}-second`;

async function home() {
  const box = await withRegistries(await world('claude-code'));
  // Clients pass on only some variables.
  box.write('.npmrc', `registry=${box.npm.url}\naudit=false\nupdate-notifier=false\n`);
  box.write('.claude.json', { projects: { [box.cwd]: { hasTrustDialogAccepted: true } } });
  box.write('.gemini/trustedFolders.json', { [box.cwd]: 'TRUST_FOLDER' });
  return box;
}

/** The clients that start the server and connect to it. */
async function connected(box) {
  const names = [];
  for (const [name, pattern] of Object.entries(CONNECTED)) {
    // With remembered answers, a relay would not start its server.
    for (const path of ['.mcp-manager/cache', 'ran'])
      rmSync(join(box.userHome, path), { recursive: true, force: true });
    const { text } = await box.run(program(name), ['mcp', 'list']);
    if (pattern.test(text) && box.hasRun()) names.push(name);
  }
  return names;
}

test('a server is installed, survives a broken release, updates, goes back, gets a new key and moves', async () => {
  const box = await home();
  const keys = box.write('keys.env', `NOTES_KEY=${KEY}\n`);
  const options = ['--name', 'notes', '--clients', 'claude-code,gemini,opencode', '--keys-from', keys, '--yes'];
  expect(await box.ours('install', 'acme-notes-mcp@latest', ...options)).toMatchObject({ outcome: 'installed' });
  expect(await connected(box)).toEqual(ALL);

  box.release('1.1.0', "#!/usr/bin/env node\nrequire('./missing.js');");
  // A relay asks the registry once a day, and this is its note of having done so.
  rmSync(join(box.stateDir, 'npx'), { recursive: true });
  expect(await connected(box)).toEqual(ALL);
  expect((await box.ours('update')).servers[0].fallback).toMatch(/1\.1\.0.*cannot start/);

  box.release('1.2.0');
  expect(await box.ours('update', 'notes', '--yes')).toMatchObject({ outcome: 'updated', from: '1.0.0', to: '1.2.0' });
  expect(await box.ours('update', 'notes', '--to', 'previous', '--yes')).toMatchObject({
    outcome: 'updated',
    to: '1.0.0',
  });
  expect(await connected(box)).toEqual(ALL);

  const live = peer(box, ['run', 'notes', '--client', 'claude-code']);
  await live.greet();
  const keyLength = async () => JSON.parse(textOf(await live.call('about'))).keyLength;
  expect(await keyLength()).toBe(KEY.length);
  await box.cli(['secret', 'set', 'NOTES_KEY'], { input: NEW_KEY });
  expect([await keyLength(), readSecrets(box.stateDir)]).toEqual([NEW_KEY.length, { NOTES_KEY: NEW_KEY }]);

  const second = await home();
  const exported = second.write('servers.json', (await box.cli(['export', '--format', 'mcp-manager'])).stdout);
  const newKeys = second.write('keys.env', `NOTES_KEY=${NEW_KEY}\n`);
  await second.ours('import', '--from', exported, '--keys-from', newKeys, '--write');
  await second.ours('apply', '--write');
  expect(await connected(second)).toEqual(ALL);
});
