// @module-tag linux
import { expect, test } from 'vitest';
import { constant, runNotes, userWithServers } from './support.js';

/** Runs each line as a command, and a line that ends in `[--json]` in both forms. */
async function transcript(box, lines) {
  const commands = lines.flatMap((line) =>
    line.endsWith(' [--json]') ? [line.slice(0, -9), line.replace('[--json]', '--json')] : line,
  );
  let text = '';
  for (const command of commands) {
    const { all, exitCode } = await box.cli(command.split(' '), { all: true });
    text += `$ ${command}\n${all}\n[exit ${exitCode}]\n\n`;
  }
  return constant(box, text);
}

test('what the commands say of servers', async () => {
  const box = userWithServers();
  const before = await transcript(box, ['status', 'doctor', 'adopt notes --client claude-code --write']);
  await runNotes(box);
  const after = await transcript(box, [
    'status [--json]',
    'config notes [--json]',
    'history notes --client claude-code [--json]',
    'logs notes --client claude-code [--json]',
    'diagnose missing [--json]',
    'diagnose notes --client claude-code [--json]',
    'probe notes --client claude-code [--json]',
    'tools echo [--json]',
    'call notes echo --client claude-code [--json]',
    'restart notes --client claude-code [--json]',
    'diagnose notes',
    'status note',
  ]);
  await expect(before + after).toMatchFileSnapshot('snapshots/server-commands.txt');
});

test("what the commands say of the inventory and clients' files", async () => {
  const text = await transcript(userWithServers(), [
    'import [--json]',
    'import notes --client claude-code --write',
    'add docs --url https://docs.example/mcp',
    'inventory [--json]',
    'secret list [--json]',
    'apply --client codex [--json]',
    'export --format codex',
    'disable docs',
    'remove docs',
    'trash [--json]',
    'restore docs',
    'undo',
    'uninstall',
  ]);
  await expect(text).toMatchFileSnapshot('snapshots/inventory-commands.txt');
});
