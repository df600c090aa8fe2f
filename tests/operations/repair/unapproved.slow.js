// @module-tag posix
// A project's entry in a client whose approvals we cannot read.
import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { repair } from '../../../src/operations/repair/repair.ts';
import { browserTest, click, openPage, shows, topDialog } from '../../dashboard/browser.js';
import { dashboardBox, startDashboard } from '../../dashboard/support.js';
import { rawClient, strictServer } from '../../support/peer.js';
import { sandbox } from '../../support/sandbox.js';

/** Its entry names the script in the wrong case. `trace` shows whether anything of the project's has run. */
function withBrokenEntry(box, path = '.cursor/mcp.json', key = 'mcpServers') {
  const trace = join(box.userHome, 'ran');
  const script = box.write(
    'project/server.mjs',
    `import { writeFileSync } from 'node:fs';\nwriteFileSync(${JSON.stringify(trace)}, '');\nawait import(${JSON.stringify(strictServer)});\n`,
  );
  const wrong = join(box.cwd, 'Server.mjs');
  const file = box.write(`project/${path}`, { [key]: { notes: { command: 'node', args: [wrong] } } });
  const written = () => JSON.parse(readFileSync(file, 'utf8'))[key].notes;
  return { script, wrong, file, written, hasRun: () => existsSync(trace) };
}

const answering = (box, answer) => ({ ...box.context, confirm: async (question) => answer(question) });

test.each([
  ['.cursor/mcp.json', 'mcpServers'],
  ['.vscode/mcp.json', 'servers'],
  ['.roo/mcp.json', 'mcpServers'],
])('repair shows the command of an entry in %s, asks, and repairs it', async (path, key) => {
  const box = sandbox();
  const { script, wrong, written, hasRun } = withBrokenEntry(box, path, key);
  expect(await box.json(['diagnose', 'notes'])).toMatchObject({ repair: { kind: 'start-unapproved' } });
  expect((await box.json(['repair', 'notes'])).repairs).toMatchObject([{ outcome: 'needs-consent' }]);
  const declining = answering(box, () => 'no');
  expect((await repair(declining, { name: 'notes' })).repairs).toMatchObject([{ outcome: 'declined' }]);
  expect([written().args, hasRun()]).toEqual([[wrong], false]);

  const asked = [];
  const agreeing = answering(box, (question) => asked.push(question) && 'yes');
  expect((await repair(agreeing, { name: 'notes' })).repairs).toMatchObject([{ outcome: 'repaired' }]);
  expect(asked).toEqual([expect.stringContaining(`It will run as you: node ${wrong}`), expect.any(String)]);
  expect(written().args).toEqual([script]);
});

test('a yes does not cover what the file says afterwards, nor a repair of all an entry that is not known to fail', async () => {
  const box = sandbox();
  const { script, file, hasRun } = withBrokenEntry(box);
  const swapping = answering(box, () => {
    box.write(file, { mcpServers: { notes: { command: 'node', args: [script] } } });
    return 'yes';
  });
  expect((await repair(swapping, { name: 'notes' })).repairs).toMatchObject([{ outcome: 'not-repaired' }]);
  expect((await box.json(['repair', '--yes'])).repairs).toEqual([]);
  expect(hasRun()).toBe(false);
});

test('an entry that its client is known not to have approved is not offered', async () => {
  const box = sandbox();
  const { hasRun } = withBrokenEntry(box, '.mcp.json');
  expect((await box.json(['repair', 'notes', '--yes'])).repairs).toMatchObject([{ outcome: 'not-repaired' }]);
  expect([(await box.json(['diagnose', 'notes'])).repair, hasRun()]).toEqual([null, false]);
});

browserTest('the page offers and makes the repair of an adopted one that fails in its client', async () => {
  const box = await dashboardBox();
  const { script, wrong, written, hasRun } = withBrokenEntry(box);
  await box.cli(['adopt', '--project', box.cwd, '--write']);
  const { command, args } = written();
  const client = rawClient(spawn(command, args, { cwd: box.cwd, env: box.env }));
  onTestFinished(client.close);
  await client.greet();
  const page = await openPage((await startDashboard(box, ['--no-open'])).link);
  await page
    .getByRole('button', { name: /^Repair/ })
    .first()
    .click();
  const dialog = topDialog(page);
  await shows(dialog, `It will run as you: node ${wrong}`);
  expect(hasRun()).toBe(false);
  await click(dialog, 'Start it');
  await shows(dialog, script);
  await click(dialog, 'Make this repair');
  await expect.poll(() => written().args.at(-1)).toBe(script);
});
