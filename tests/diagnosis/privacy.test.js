// macOS is injected. The denials are worded as in users' public reports, with names and paths replaced.
import { describe, expect, test } from 'vitest';
import { classify } from '../../src/diagnosis/classify.ts';
import { checkEverything, diagnoseServer } from '../../src/operations/checkup/diagnose.ts';
import { status as statusOf } from '../../src/operations/supervision/status.ts';
import { adopt } from '../../src/operations/sync/adopt.ts';
import { apply } from '../../src/operations/sync/apply.ts';
import { importServers } from '../../src/operations/sync/import.ts';
import { runningProgram } from '../../src/servers/processes/command-match.ts';
import { strictEntry } from '../servers/copies/support.js';
import { peer, strict } from '../support/peer.js';
import { bin, sandbox } from '../support/sandbox.js';
import { CURSOR, changesOf, noticesOf } from '../sync/support.js';

const DESKTOP = 'Library/Application Support/Claude/claude_desktop_config.json';
const DENIED = 'execution error: Not authorized to send Apple events to Notes. (-1743)';

const DENIED_SERVER = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: 'notes', version: '1' } },
    'tools/list': { tools: [{ name: 'search', inputSchema: { type: 'object' } }] },
    'tools/call': { isError: true, content: [{ type: 'text', text: '${DENIED}' }] },
  }[method];
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: result ?? {} }));
})`;

const failedStart = (stderr, more) => classify({ platform: 'darwin', phase: 'startup', exitCode: 1, stderr, ...more });

test.each([
  ['execution error: Not authorised to send Apple events to Finder.', 'Automation'],
  ['System Events got an error: osascript is not allowed to send keystrokes. (1002)', 'Accessibility'],
  ['Internal error: Screen Recording permission is required', 'Screen Recording'],
  ['Failed to get access to reminders. Permission denied.', 'reminders'],
  ['Error: Cannot access Messages database', 'Full Disk Access'],
  [
    'Error: unable to open database "/Users/ann/Library/Messages/chat.db": authorization denied',
    'Files & Folders or Full',
  ],
  ["python3: can't open file '/Users/ann/Documents/s.py': [Errno 1] Operation not permitted", 'Files & Folders'],
  ['Error: EPERM: operation not permitted, uv_cwd', 'Files & Folders', { cwd: '/Users/ann/Desktop/app' }],
])('%s needs the grant for %s', (stderr, grant, more) => {
  expect(failedStart(stderr, more)).toMatchObject({
    cause: 'permission-denied',
    lacksGrant: true,
    fix: expect.stringContaining(`Privacy & Security > ${grant}`),
  });
});

test.each([
  ["Error: EACCES: permission denied, open '/Users/ann/Documents/a'"],
  ["Error: EPERM: operation not permitted, open '/Users/ann/Documents-old/a'"],
  ["Error: EPERM: operation not permitted, open 'C:/Users/ann/Documents/a'", { platform: 'win32' }],
  ["Error: EPERM: operation not permitted, chmod '/usr/bin/a'\n    at run (/Users/ann/Documents/s.js:1:1)"],
  ['Error: Calendar access denied: 403, the token lacks a scope'],
  ['Error: Calendar access denied', { platform: 'linux' }],
  ['sqlite3.OperationalError: unable to open database file', { command: '/Users/mac/bin/uvx', args: ['db-server'] }],
])('%s is no privacy denial', (stderr, more) => {
  expect(failedStart(stderr, more)).not.toHaveProperty('lacksGrant');
});

describe.skipIf(process.platform === 'win32')('a supervised server that is denied', () => {
  function relayed(client, file, isOfInventory, { command, args } = strictEntry()) {
    const box = sandbox();
    const server = strict(box);
    if (isOfInventory) box.configure({ servers: { notes: { command, args, env: server.env } } });
    const run = ['run', 'notes', '--client', client, ...(isOfInventory ? [] : ['--', command, ...args])];
    box.write(file, { mcpServers: { notes: { command: process.execPath, args: [bin, ...run], env: server.env } } });
    return { server, context: { ...box.context, platform: 'darwin' }, open: () => peer(box, run, { env: server.env }) };
  }

  async function fixesIn(context) {
    const report = await diagnoseServer(context, { name: 'notes' });
    expect(report).toMatchObject({ condition: 'broken', cause: 'permission-denied', next: [] });
    const [doctor, status] = [await checkEverything(context), await statusOf(context)];
    return [report.fix, doctor.servers[0].fix, status.servers[0].fix];
  }

  test.each([
    ['claude-desktop', DESKTOP, false, /release notes --client claude-desktop --write/],
    ['claude-desktop', DESKTOP, true, /Set `supervise` to false/],
    ['cursor', CURSOR, false, /^Allow it under .* > Automation/],
  ])('in its calls under %s (%s, from the inventory: %s) has the fix %s', async (client, file, isOfInventory, fix) => {
    const { context, open } = relayed(client, file, isOfInventory, {
      command: process.execPath,
      args: ['-e', DENIED_SERVER],
    });
    const window = open();
    await window.greet();
    for (const _call of [1, 2]) await window.call('search');
    expect(await fixesIn(context)).toEqual(Array(3).fill(expect.stringMatching(fix)));
  });

  test('at its start is to be released, though a copy with the grants of a terminal starts', async () => {
    const { server, context, open } = relayed('claude-desktop', DESKTOP);
    server.set('broken', DENIED);
    const window = open();
    await window.greet();
    expect(JSON.stringify(await window.call('echo'))).toContain('release notes --client claude-desktop');
    await window.close();
    server.unset('broken');
    expect(await fixesIn(context)).toEqual(Array(3).fill(expect.stringContaining('release notes')));
  });
});

describe('adopt', () => {
  function withServers(platform, file = DESKTOP) {
    const box = sandbox();
    const mcpServers = {
      texts: { command: 'uvx', args: ['mac-messages-mcp'] },
      Things: { command: '/opt/tasks/server' },
      files: { command: 'npx', args: ['server-filesystem', `${box.userHome}/Desktop`] },
      home: { command: 'npx', args: ['server-filesystem', box.userHome] },
      vault: { command: 'vault', env: { VAULT: '/Users/ann/Library/Mobile Documents/notes' } },
      code: { command: 'npx', args: ['server-filesystem', '/Users/mac/code'], env: { PATH: '/Volumes/tools/bin' } },
      everything: { command: '/Applications/Tool.app/Contents/MacOS/tool', args: ['https://apple.example/macros'] },
    };
    box.write(file, { mcpServers });
    return { ...box.context, platform };
  }

  test('leaves the kinds that need grants alone under Claude Desktop on macOS, and says why', async () => {
    const plan = await adopt(withServers('darwin'), {});
    expect(changesOf(plan)).toEqual(['adopt code claude-desktop', 'adopt everything claude-desktop']);
    expect(noticesOf(plan, 'skipped')).toEqual(Array(5).fill(expect.stringMatching(/privacy grant.*name it/)));
  });

  test('is not got round by import and apply', async () => {
    const context = withServers('darwin');
    await importServers(context, { write: true, names: ['texts'] });
    expect(noticesOf(await apply(context, {}), 'skipped')).toEqual([expect.stringMatching(/^texts .*privacy grants/)]);
    expect(changesOf(await apply(context, { names: ['texts'] }))).toEqual(['update texts claude-desktop']);
  });

  test('takes one that is named, with a warning', async () => {
    const plan = await adopt(withServers('darwin'), { names: ['texts'] });
    expect(changesOf(plan)).toEqual(['adopt texts claude-desktop']);
    expect(noticesOf(plan, 'note')).toEqual([expect.stringMatching(/privacy grants.*release it/)]);
  });

  test.each([
    ['darwin', CURSOR],
    ['linux', '.config/Claude/claude_desktop_config.json'],
  ])('takes them all on %s in %s', async (platform, file) => {
    expect(changesOf(await adopt(withServers(platform, file), {}))).toHaveLength(7);
  });
});

test.each([
  ['/Applications/Claude.app/Contents/Helpers/disclaimer /Applications/iMCP.app/Contents/MacOS/server', 'disclaimer'],
  ['/opt/homebrew/Frameworks/Python.app/Contents/MacOS/Python /srv/notes.py', 'Python'],
  ['/Applications/LM Studio.app/Contents/MacOS/LM Studio --hidden', 'LM Studio'],
])('the program of `%s` is %s', (commandLine, program) => {
  expect(runningProgram(commandLine)).toBe(program);
});
