// @module-tag posix
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { turnAutostartOff, turnAutostartOn } from '../../src/operations/supervision/autostart.ts';
import { isAlive } from '../support/peer.js';
import { autostartBox } from './support.js';

const withPython = test.runIf(which.sync('python3', { nothrow: true }));

async function onMac() {
  const box = await autostartBox();
  const standIn = fileURLToPath(new URL('launchctl.js', import.meta.url));
  chmodSync(box.write('bin/launchctl', `#!/bin/sh\nexec '${process.execPath}' '${standIn}' "$@"\n`), 0o700);
  const context = { ...box.context, platform: 'darwin', systemRoot: box.userHome };
  const off = () => turnAutostartOff(context, { write: true });
  onTestFinished(off);
  return { ...box, off, on: (request) => turnAutostartOn(context, { write: true, ...request }) };
}

withPython('the LaunchAgent is a property list whose command serves the dashboard', async () => {
  const box = await onMac();
  const { location, pid, serving } = await box.on();
  expect(serving).toBe(true);
  expect(dirname(location)).toBe(join(box.userHome, 'Library/LaunchAgents'));
  expect(JSON.parse(readFileSync(join(box.userHome, 'job.json'), 'utf8')).agent).toMatchObject({
    Label: basename(location, '.plist'),
    ProgramArguments: [join(box.stateDir, 'bin/mcp-manager'), 'autostart', 'keep', '--home', box.stateDir],
    RunAtLoad: true,
    AbandonProcessGroup: true,
  });
  expect(await box.off()).toMatchObject({ on: false, pid: null, backup: null });
  expect([existsSync(location), isAlive(pid)]).toEqual([false, false]);
});

withPython("an entry of the user's, or their edit, is never lost", async () => {
  const box = await onMac();
  const { location } = await box.on({ write: false });
  expect(existsSync(location)).toBe(false);
  box.write(location, 'mine');
  await expect(box.on()).rejects.toThrow('--force');
  expect(await box.off()).toMatchObject({ entry: 'foreign' });
  expect(readFileSync((await box.on({ force: true })).backup, 'utf8')).toBe('mine');

  const edited = readFileSync(location, 'utf8').replace('Interactive', 'Background');
  box.write(location, edited);
  expect(await box.on()).toMatchObject({ entry: 'edited', diff: '', serving: true });
  expect(readFileSync((await box.off()).backup, 'utf8')).toBe(edited);
});
