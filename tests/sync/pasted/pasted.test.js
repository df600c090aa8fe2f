import { expect, test } from 'vitest';
import { builtinClients } from '../../../plugins/builtin.ts';
import { readSecrets } from '../../../src/config/secrets.ts';
import { readEntries } from '../../../src/inventory/entries.ts';
import { templateOfPasted } from '../../../src/inventory/placeholders.ts';
import { importServers } from '../../../src/operations/sync/import.ts';
import { pastedCandidates } from '../../../src/sync/import/candidates.ts';
import { readPasted } from '../../../src/sync/import/pasted.ts';
import { importText } from '../../../src/views/sync.ts';
import { sandbox } from '../../support/sandbox.js';
import { SNIPPETS } from './snippets.js';

const NOTES = { command: 'npx', args: ['-y', 'example-notes-mcp'] };
const KEYED = { ...NOTES, env: { NOTES_KEY: '${secret:NOTES_KEY}' } };
const ENTRY = JSON.stringify(NOTES);
const URL_OF_NOTES = 'https://mcp.notes.test/mcp';
const REMOTE = { url: URL_OF_NOTES, transport: 'http' };
const machine = { userHome: '/home/ann', stateDir: '/nowhere' };

function serversIn(text) {
  const { entries, inputs } = readPasted(text, builtinClients());
  const { candidates } = pastedCandidates(machine, entries, { names: [], clients: [] }, inputs);
  return Object.fromEntries(candidates.map(({ name, entry }) => [name, entry]));
}

const noticeLines = (text) => text.match(/^Note.*/gm)?.join() ?? '';

test('four pastes import: one asks for a name, and one for its key', async () => {
  const imported = async (document, names) => {
    const { context, stateDir } = sandbox();
    const plan = await importServers({ ...context, confirm: async () => 'yes' }, { document, names, write: true });
    expect(readSecrets(stateDir)).toEqual({});
    return {
      ...Object.fromEntries(readEntries(stateDir)),
      said: noticeLines(importText(plan, { write: '', undo: '' })),
    };
  };
  expect(await imported(SNIPPETS[0])).toEqual({ notes: NOTES, said: '' });
  expect(await imported(SNIPPETS[1])).toEqual({ notes: NOTES, said: '' });
  await expect(imported(SNIPPETS[2])).rejects.toMatchObject({ ways: [{ kind: 'name', suggestion: 'example-notes' }] });
  expect(await imported(SNIPPETS[2], ['mine'])).toEqual({ mine: NOTES, said: '' });
  expect(await imported(SNIPPETS[3])).toEqual({ notes: KEYED, said: expect.stringContaining('secret set NOTES_KEY') });
});

const linked = (value) => encodeURIComponent(JSON.stringify(value));

test.each([
  ['gaps and a # comment', `{\n"mcpServers": {\n  ...\n  "notes": ${ENTRY}, # ours\n  ... other servers\n}\n}`, NOTES],
  ['a missing comma', '"notes": {\n"command": "npx"\n"args": ["-y", "example-notes-mcp"]\n}', NOTES],
  ['curly quotes', '{“notes”: {“command”: “npx”, “args”: [“-y”, “example-notes-mcp”]}}', NOTES],
  [
    'sentences around JSON',
    `Add this to Claude's config:\n{\n"mcpServers": {"notes": ${ENTRY}}\n}\nThen restart.`,
    NOTES,
  ],
  ['a fence in a list', `1. Add:\r\n   ~~~json title="a"\r\n   {"notes": ${ENTRY}}\r\n   ~~~\r\n2. Restart.`, NOTES],
  ['a fence in a quotation', `> \`\`\`json\n> {"notes":\n> ${ENTRY}}\n> \`\`\``, NOTES],
  ['a whole line as the command', '{"notes": {"command": "npx -y example-notes-mcp"}}', NOTES],
  [
    'a placeholder in JSON in a variable',
    JSON.stringify({ notes: { ...NOTES, env: { HEADERS: '{"Authorization": "Bearer ntn_****"}' } } }),
    { ...NOTES, env: { HEADERS: '{"Authorization": "Bearer ${secret:NOTES_AUTHORIZATION}"}' } },
  ],
  ['half a fence', `{"notes": ${ENTRY}}\n\`\`\``, NOTES],
  ['a name inside', JSON.stringify({ name: 'notes', ...NOTES }), NOTES],
  ['a dev container', `{"customizations": {"vscode": {"mcp": {"servers": {"notes": ${ENTRY}}}}}}`, NOTES],
  ["opencode's member", '"notes": {"type": "local", "command": ["npx", "-y", "example-notes-mcp"]}', NOTES],
  [
    'TOML',
    '[mcp_servers.notes]\ncommand = "npx"\nargs = ["-y", "example-notes-mcp"]\nenv = { NOTES_KEY = "<key>" }',
    KEYED,
  ],
  ['a Windows path', String.raw`"notes": {"command": "C:\tools\my.exe"}`, { command: String.raw`C:\tools\my.exe` }],
  [
    'a prompt and continuations',
    '$ claude mcp add --scope user notes \\\n  -e NOTES_KEY=<your key> \\\n  -- npx -y example-notes-mcp # done',
    KEYED,
  ],
  ["PowerShell's prompt", 'PS C:\\work> claude mcp add notes `\n  -- npx -y example-notes-mcp', NOTES],
  ['options after the command', 'claude mcp add notes npx -y example-notes-mcp -s user -e NOTES_KEY=xxx', KEYED],
  ['a command in quotes', 'claude mcp add notes "npx -y example-notes-mcp"', NOTES],
  ['add-json', `claude mcp add-json notes '${JSON.stringify(NOTES, null, 2)}' --scope user`, NOTES],
  [
    'an exported key',
    'export KEY="your-key"\ncodex mcp add notes --env NOTES_KEY=$KEY -- npx -y example-notes-mcp',
    KEYED,
  ],
  ['gemini', 'gemini mcp add -e NOTES_KEY=sk-... --timeout 5000 notes npx -y example-notes-mcp', KEYED],
  ['kiro', 'kiro-cli mcp add --name notes --command npx --args "-y,example-notes-mcp"', NOTES],
  ['code', `code --add-mcp ${JSON.stringify(JSON.stringify({ name: 'notes', ...NOTES }))}`, NOTES],
  ["VS Code's link", `[Install](vscode:mcp/install?${linked({ name: 'notes', ...NOTES })})`, NOTES],
  [
    "Cursor's link",
    `cursor://anysphere.cursor-deeplink/mcp/install?name=notes&config=${btoa('{"command":"npx -y example-notes-mcp"}')}`,
    NOTES,
  ],
  ['a bare line', '`uvx mcp-server-notes ~/notes`', { command: 'uvx', args: ['mcp-server-notes', '/home/ann/notes'] }],
  ['a bare address', URL_OF_NOTES, REMOTE],
  [
    'a header',
    `claude mcp add --transport http notes ${URL_OF_NOTES} --header "Authorization: Bearer YOUR_TOKEN"`,
    { ...REMOTE, headers: { Authorization: 'Bearer ${secret:NOTES_AUTHORIZATION}' } },
  ],
  [
    "Codex's bearer variable",
    `codex mcp add notes --url ${URL_OF_NOTES} --bearer-token-env-var NOTES_TOKEN`,
    { ...REMOTE, headers: { Authorization: 'Bearer ${env:NOTES_TOKEN}' } },
  ],
  [
    "docker's own -e",
    'claude mcp add notes docker run -i -e NOTES_KEY acme/notes',
    { command: 'docker', args: ['run', '-i', '-e', 'NOTES_KEY', 'acme/notes'] },
  ],
  [
    "VS Code's inputs",
    JSON.stringify({
      inputs: [
        { id: 'a', password: true },
        { id: 'b', default: 'eu' },
      ],
      servers: { notes: { ...NOTES, env: { NOTES_LOGIN: '${input:a}', REGION: '${input:b}' } } },
    }),
    { ...NOTES, env: { NOTES_LOGIN: '${secret:NOTES_LOGIN}', REGION: 'eu' } },
  ],
  [
    'a whole section, for several clients',
    `\`\`\`sh\nnpm install\nnpx example-notes-mcp --help\n\`\`\`\n\`\`\`json\n{"mcpServers": {"notes": ${ENTRY}}}\n\`\`\`\nOr:\n\`\`\`\ncodex mcp add Notes -- npx example-notes-mcp\n\`\`\``,
    NOTES,
  ],
])('a snippet with %s', (_what, text, entry) => {
  expect(serversIn(text)).toEqual({ notes: entry });
});

test.each([
  ['git clone https://code.test/notes && cd notes && npm install', 'holds no server'],
  ['npx -y @smithery/cli install notes --client claude', 'starts none'],
  ['npx notes setup', 'starts none'],
  ['{"name": "fetch", "arguments": {"url": "https://a.test"}}', 'holds no server'],
  ['{"mcpServers": {"notes": {"command": "npx", "args": ["-y", "example-notes-mcp"]', 'read as JSON'],
  ['{"name": "notes", "repository": {"type": "git", "url": "https://code.test/notes"}}', 'holds no server'],
])('%j is refused', (text, message) => {
  expect(() => serversIn(text)).toThrow(message);
});

const inputsFor = (value) => templateOfPasted({ command: 'x', env: { API_KEY: value } }).inputs;

test.each([
  ...['YOUR_API_KEY_HERE', 'your-notion-integration-token', 'ghp_your_token', 'yourapikey', 'API_KEY_HERE', 'API_KEY'],
  ...[
    '<Enter key>',
    '[YOUR KEY]',
    '{{API_KEY}}',
    '{api_key}',
    '${YOUR_KEY}',
    'REPLACE_ME',
    'sk-ant-api03-...',
    '你的密钥',
  ],
  ...['ntn_****', 'xoxb-xxxx-xxxx', 'xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx', 'postgres://user:password@localhost/db'],
])('%s is a placeholder', (value) => {
  expect(inputsFor(value)).toMatchObject([{ name: 'API_KEY', secret: true }]);
});

test.each([
  'hunter2hunter2',
  'password',
  'my-secret-token',
  'k9Qz7-your4Lp0Wm3vB8',
  'Zq81xxxxxxPw0fK3jR7vT2',
  '${env:KEY}',
  '{"a":"b"}',
])('%s is a value', (value) => expect(inputsFor(value)).toEqual([]));

test('a placeholder that is no key stays visible, and is not made a secret', async () => {
  const { context, stateDir } = sandbox();
  const env = { SITE: 'https://your-team.notes.test', SPACE: 'your_space_or_personal_area' };
  const document = JSON.stringify({ notes: { command: 'x', args: ['/path/to/notes', '{date}.log'], env } });
  const { notices } = await importServers({ ...context, confirm: async () => 'yes' }, { document, write: true });
  expect(readSecrets(stateDir)).toEqual({});
  expect(readEntries(stateDir).get('notes').args).toEqual(['/path/to/notes', '{date}.log']);
  expect(notices).toMatchObject([
    {
      message: expect.stringMatching(/placeholder: .*your-team.*, \/path\/to\/notes\.$/),
      ways: [{ kind: 'edit', name: 'notes' }],
    },
  ]);
});
