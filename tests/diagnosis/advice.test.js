import { expect, test } from 'vitest';
import { classify } from '../../src/diagnosis/classify.ts';
import { factsOf } from '../../src/diagnosis/launch-facts.ts';
import { diagnoseLog } from '../../src/operations/diagnosis/diagnose-log.ts';
import { peer, textOf } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';
import { expectVerdict } from './cases.js';

const READ_ONLY = "OSError: [Errno 30] Read-only file system: 'logs'";
const DOWNLOADING = 'Downloading torch (846.1MiB)\nRequest timed out';
const UNEXPANDED = "Error: ENOENT: no such file or directory, lstat '/srv/${NOTES_DIR}'";

test.each([
  ['claude-desktop', READ_ONLY, 'cd FOLDER', 'cwd'],
  [undefined, READ_ONLY, 'cd FOLDER', 'cwd'],
  ['codex', READ_ONLY, '"cwd"', 'cd FOLDER'],
  ['codex', DOWNLOADING, 'startup_timeout_sec', 'if it has'],
  ['claude-code', DOWNLOADING, 'MCP_TIMEOUT', 'if it has'],
  ['claude-desktop', DOWNLOADING, 'no setting', 'Raise'],
  ['claude-desktop', UNEXPANDED, 'does not fill in', 'define'],
  ['cursor', UNEXPANDED, '${env:VAR}', 'does not fill in'],
  ['opencode', 'Error: NOTES_KEY is required', '"environment"', '"env"'],
  ['opencode', 'Error: spawn npx -y notes ENOENT', 'item of its own', '"args"'],
])('%s can follow the fix for %s', (client, stderr, wanted, unwanted) => {
  const { fix } = diagnoseLog({ stateDir: '/nonexistent', env: {} }, { stderr }, client);
  expect(fix).toContain(wanted);
  expect(fix).not.toContain(unwanted);
});

test("a failed call and a diagnosis speak in their client's terms", async () => {
  const box = sandbox();
  const script = box.write('notes.js', `console.error(${JSON.stringify(READ_ONLY)}); process.exit(1)`);
  box.write('.gemini/settings.json', { mcpServers: { notes: { command: process.execPath, args: [script] } } });
  expect((await box.json(['diagnose', 'notes'])).fix).toContain('set "cwd"');
  const client = peer(box, ['run', 'other', '--client', 'codex', '--', process.execPath, script]);
  await client.greet();
  expect(textOf(await client.call('read'))).toContain('set "cwd"');
});

const extra = (model, field) =>
  `pydantic_core._pydantic_core.ValidationError: 1 validation error for ${model}\n${field}\n  Extra inputs are not permitted [type=extra_forbidden, input_value='x', input_type=str]`;
const REPLY = '{"jsonrpc":"2.0","id":1,"result":{"tools":[]}}';

test.each([
  ['bad-arguments', 'openai_api_key', extra('Settings', 'openai_api_key')],
  ['crash', 'Note', extra('Note', 'colour')],
  [
    'missing-env',
    'notes_url',
    'pydantic_core._pydantic_core.ValidationError: 1 validation error for Settings\nnotes_url\n  Field required [type=missing]',
  ],
  [
    'runtime-version',
    '#!',
    "/srv/notes.py: line 1: from: command not found\n/srv/notes.py: line 3: syntax error near unexpected token `('",
  ],
  ['runtime-version', '#!', '/srv/notes: 1: use strict: not found'],
  ['command-not-found', 'node', '/srv/node_modules/.bin/notes: 20: exec: node: not found'],
  ['bad-arguments', 'uvx', "error: unrecognized subcommand 'notes-mcp'\n\nUsage: uv [OPTIONS] <COMMAND>"],
  ['protocol-error', 'Content-Length', `Content-Length: 46\r\n\r\n${REPLY}\nMCP error -32001: Request timed out`],
  ['protocol-error', 'Content-Length', `[error] Unexpected token 'C', "Content-Length: 46" is not valid JSON`],
  ['protocol-error', 'cut off', `${REPLY.slice(0, -4)}\nMCP error -32001: Request timed out`],
  ['hang', 'timed out', `[info] Message from server: ${REPLY.slice(0, -4)}\nMCP error -32001: Request timed out`],
])('%s naming %s: %s', (cause, fact, stderr) => {
  expectVerdict(classify({ stderr }), cause, fact);
});

test.each([
  ['package-cache-corrupt', "package 'zod' imported from", { zod: '^3' }],
  ['missing-dependency', "module 'zod'\nRequire stack:\n-", {}],
])('on this machine, the manifest tells that it is %s', (cause, wording, dependencies) => {
  const box = sandbox();
  const folder = '.npm/_npx/0123456789abcdef/node_modules/notes';
  box.write(`${folder}/package.json`, { name: 'notes', dependencies });
  const stderr = `Error: Cannot find ${wording} ${box.write(`${folder}/dist/index.js`, '')}`;
  const launch = { transport: 'stdio', command: 'npx', args: ['notes'], cwd: box.cwd, env: box.env };
  expect(classify({ ...factsOf(launch, box.context), stderr, exitCode: 1 }).cause).toBe(cause);
  expect(classify({ stderr, exitCode: 1 }).cause).not.toBe(cause);
});
