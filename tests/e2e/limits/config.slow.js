import { truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { strict, textOf } from '../../support/peer.js';
import { sandbox } from '../../support/sandbox.js';
import { cappedCli, MIB } from './support.js';

const CAP_MIB = 384;
const OURS = '.mcp-manager/mcp-manager.config.json';

const repeatedTo = (bytes, line) => Array.from({ length: bytes / line(99_999).length }, (_, n) => line(n)).join('');
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

/** Files that define the server `kept`, and have a value or many small entries beside it. */
const FILES = [
  {
    path: '.claude.json',
    withValue: (value) => `{"other": ${value}, "mcpServers": {"kept": {"command": "x"}}}`,
    entry: (n) => `"key${n}": "some text of an ordinary length",\n`,
    withEntries: (entries) => `{${entries} "mcpServers": {"kept": {"command": "x"}}} // A comment.`,
  },
  {
    path: '.codex/config.toml',
    withValue: (value) => `other = ${value}\n[mcp_servers.kept]\ncommand = "x"\n`,
    entry: (n) => `key${n} = "some text of an ordinary length"\n`,
    withEntries: (entries) => `${entries}[mcp_servers.kept]\ncommand = "x"\n`,
  },
  {
    path: '.config/goose/config.yaml',
    withValue: (value) => `other: ${value}\nextensions:\n  kept: {type: stdio, cmd: x}\n`,
    entry: (n) => `key${n}: some text of an ordinary length\n`,
    withEntries: (entries) => `${entries}extensions:\n  kept: {type: stdio, cmd: x}\n`,
  },
];

async function inventoryWith(path, text, size) {
  const box = sandbox();
  box.write('.cursor/mcp.json', { mcpServers: { neighbour: { command: 'x' } } });
  const file = box.write(path, text);
  if (size) truncateSync(file, size);
  const { stdout, stderr } = await cappedCli(box, CAP_MIB, ['inventory', '--json']);
  expect(stderr).toBe('');
  const { servers, problems } = JSON.parse(stdout);
  return {
    names: [...new Set(servers.map(({ name }) => name))].sort(),
    problems: problems.map(({ message }) => message),
  };
}

const refusal = (words) => ({ names: ['neighbour'], problems: [expect.stringContaining(words)] });
const READ = { names: ['kept', 'neighbour'], problems: [] };

test.each(FILES)('$path is refused past 64 MiB, and read at a tenth of that', async ({ path, entry, withEntries }) => {
  for (const size of [64 * MIB + 1, 4096 * MIB]) expect(await inventoryWith(path, '', size)).toEqual(refusal('64 MiB'));
  expect(await inventoryWith(path, withEntries(repeatedTo(6.4 * MIB, entry)))).toEqual(READ);
});

test.each(FILES)('$path is refused past 256 levels, and read at a tenth of that', async ({ path, withValue }) => {
  for (const depth of [257, 30 * MIB])
    expect(await inventoryWith(path, withValue(nested(depth)))).toEqual(refusal('256'));
  expect(await inventoryWith(path, withValue(nested(26)))).toEqual(READ);
});

test.each([
  ['64 MiB', (box) => truncateSync(box.write(OURS, ''), 4096 * MIB)],
  ['256', (box) => box.write(OURS, `{"servers": ${nested(30 * MIB)}}`)],
])(
  'our own config past the limit of %s is named by a command, and a relay keeps the last good one',
  async (words, prepare) => {
    const box = sandbox();
    await box.cli(['add', 'kept', '--', 'x']);
    prepare(box);
    expect((await cappedCli(box, CAP_MIB, ['add', 'new', '--', 'x'])).stderr).toContain(words);
    const client = strict(box).relay();
    await client.greet();
    expect(textOf(await client.call('echo', { text: 'served' }))).toBe('served');
    expect(client.stderr).toContain(words);
  },
);
