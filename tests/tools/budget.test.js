// @module-tag linux
import { expect, test } from 'vitest';
import { dispatch } from '../../tools/server/dispatch.ts';
import { openWindow, strictEntry } from '../servers/copies/support.js';
import { sandbox } from '../support/sandbox.js';

/** By the product's estimate of four bytes a token, for whichever form the client shows. */
const tokensOf = ({ content, structuredContent }) =>
  Math.max(content[0].text.length, JSON.stringify(structuredContent).length) / 4;

test('five windows of ten servers are told in 600 tokens', async () => {
  const box = sandbox();
  const answers = 'read -r line; echo {}; while read -r line; do :; done';
  const entry = (name) => ({ command: 'sh', args: ['-c', answers, name] });
  const mcpServers = Object.fromEntries(
    Array.from({ length: 10 }, (_, index) => [`server-${index}`, entry(`server-${index}`)]),
  );
  box.write('.claude.json', { mcpServers });
  const [window] = await Promise.all([1, 2, 3, 4, 5].map(() => openWindow(box, mcpServers)));
  const status = await window.ask('mcp_status');
  expect(status.structuredContent.servers.map(({ pid }) => pid).sort()).toEqual(Object.values(window.pids()).sort());
  expect(status.structuredContent.others).toContain('In 4 other windows and elsewhere, 40 servers');
  expect(tokensOf(status)).toBeLessThan(600);
});

test.each(['mcp_status', 'mcp_config', 'mcp_inventory', 'mcp_diagnose', 'mcp_probe'])(
  '%s stays under 4,000 tokens at 120 broken servers, holds no null, and names them all',
  async (tool) => {
    const box = sandbox();
    const names = Array.from({ length: 120 }, (_, index) => `a-server-${index}-x`);
    const entry = (name) => ({
      ...strictEntry(name),
      command: `/opt/tools/${name}/bin/start`,
      env: { REGION: 'north' },
    });
    box.write('.claude.json', { mcpServers: Object.fromEntries(names.map((name) => [name, entry(name)])) });
    const result = await dispatch(tool, {}, box.context);
    expect(tokensOf(result)).toBeLessThan(4000);
    for (const form of [result.content[0].text, JSON.stringify(result.structuredContent)]) {
      expect(names.filter((name) => !form.includes(name))).toEqual([]);
      expect(form).not.toContain('null');
    }
  },
);
