import { readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { peer, strictServer } from '../../support/peer.js';
import { root, sandbox } from '../../support/sandbox.js';

export const CLAUDE = { clientInfo: { name: 'claude-code', version: '2' } };

/** Three clients, with a sound server, a missing command, a secret, and entries of one name that differ. */
export function userWithServers() {
  const box = sandbox();
  box.env.PATH = `${join(root, 'tests/support/bin')}:${dirname(process.execPath)}:/usr/bin:/bin`;
  // By a short path, as tables cut long ones.
  symlinkSync(strictServer, join(box.cwd, 'notes.js'));
  const notes = { command: 'node', args: ['notes.js'], env: { NOTES_TOKEN: 'q8Zr2LmX7vKd94TbWn3s' } };
  box.write('.claude.json', { mcpServers: { notes, missing: { command: 'no-such-program' } } });
  box.write('.cursor/mcp.json', { mcpServers: { notes: { command: 'node', args: ['notes.js', '--other'] } } });
  box.write('.codex/config.toml', '# Mine\n[mcp_servers.off]\ncommand = "sh"\nenabled = false\n');
  return box;
}

/** Starts Claude Code's adopted `notes`, and has it serve a call, crash, and serve another. */
export async function runNotes(box) {
  const { args, env } = JSON.parse(readFileSync(join(box.userHome, '.claude.json'), 'utf8')).mcpServers.notes;
  const client = peer(box, args, { env });
  await client.greet(CLAUDE);
  await client.toolNames();
  await client.call('echo');
  await client.call('crash', { stderr: 'Error: the disk is on fire' });
  await client.call('echo');
  return client;
}

/** A text with what differs from run to run made constant. */
export function constant(box, text) {
  return text
    .replaceAll(box.env.PATH, 'PATH')
    .replaceAll(box.userHome, '~')
    .replace(/\d{4}-\d\d-\d\d[T ][\d:.-]+Z?/g, 'TIME')
    .replace(/\b(pid|was|now) \d+/g, '$1 1')
    .replace(/\d+ seconds? ago/g, 'just now')
    .replace(
      /(?:^\[\d+\/\d+\] .*\n)+/gm,
      (progress) =>
        `${progress
          .match(/(?<=\] ).*/g)
          .sort()
          .join('\n')}\n`,
    )
    .replace(/[\d.]+ ?(ms|s|MiB)\b/g, '1 $1')
    .replace(/\b\d{3,}(?= +(\| )?1 s)/g, '1')
    .replace(/"(\w*[pP]id|\w*Ms|ms|memoryBytes|cpuPercent|id)": [\d.]+/g, '"$1": 1')
    .replace(/"(relay|id|fingerprint)": "[^"]*"/g, '"$1": "ID"')
    .replace(/(?<=\w|\w\)) {2,}|(?<= {2}-) {2,}/g, '  ');
}
