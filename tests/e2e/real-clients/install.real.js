// What one `install` writes must work in each real client, with a key that none of their files holds.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { KEY, NAME, withRegistries } from '../../install/support.js';
import { world } from './inventory/world.js';
import { program } from './programs.js';

const CONNECTED = {
  claude: /^notes: .* Connected$/m,
  gemini: /^. notes\b.* - Connected$/m,
  opencode: /✓ notes connected/,
};

test('one command installs a server with a key into three real clients, and undo takes it out', async () => {
  const box = await withRegistries(await world('claude-code'));
  // Clients pass on only some variables.
  box.write('.npmrc', `registry=${box.npm.url}\naudit=false\nupdate-notifier=false\n`);
  box.write('.claude.json', { projects: { [box.cwd]: { hasTrustDialogAccepted: true } } });
  box.write('.gemini/trustedFolders.json', { [box.cwd]: 'TRUST_FOLDER' });
  async function connected() {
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

  const keys = box.write('keys.env', `NOTES_KEY=${KEY}\n`);
  const options = ['--clients', 'claude-code,gemini,opencode', '--keys-from', keys, '--yes'];
  expect(await box.ours('install', NAME, ...options)).toMatchObject({ outcome: 'installed' });
  expect(await connected()).toEqual(Object.keys(CONNECTED));
  await box.ours('undo', '--write');
  expect(await connected()).toEqual([]);
});
