import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { adopt, release } from '../../src/operations/sync/adopt.ts';
import { sandbox } from '../support/sandbox.js';

test("releasing a disabled server sets its client's own switch, or says that it runs again", async () => {
  const box = sandbox();
  const codex = box.write('.codex/config.toml', '[mcp_servers.notes]\ncommand = "notes"\n');
  box.write('.claude.json', { mcpServers: { notes: { command: 'notes' } } });
  await adopt(box.context, { write: true });
  box.configure({ servers: { notes: { enabled: false } } });
  const { notices } = await release(box.context, { write: true });
  expect(readFileSync(codex, 'utf8')).toBe('[mcp_servers.notes]\ncommand = "notes"\nenabled = false\n');
  expect(notices).toMatchObject([{ client: 'claude-code', message: expect.stringContaining('runs again') }]);
});
