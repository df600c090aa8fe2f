import { expect, test } from 'vitest';
import { judgeCalls } from '../../../src/diagnosis/copies/calls.ts';
import { crashLoop } from '../../../src/diagnosis/copies/crash-loop.ts';
import { isWrapper, matchesCommand, runningProgram } from '../../../src/servers/processes/command-match.ts';

test.each([
  [true, '/usr/bin/node /srv/a.js --ro', 'node /srv/a.js --ro'],
  [true, 'npm exec @scope/files /srv', 'npx -y @scope/files /srv'],
  [true, 'npm exec files-bin', 'npx --package files files-bin'],
  [true, 'npm exec db postgres://me:***@host/db', 'npx -y db postgres://me:secret@host/db'],
  [true, 'node /usr/bin/npx -y files', 'npx -y files'],
  [true, '/home/me/.local/bin/uv tool uvx mcp-server-git', 'uvx mcp-server-git'],
  [true, '/opt/py/bin/python3.12 main.py', 'python3 main.py'],
  [true, '/opt/venv/bin/python /opt/venv/bin/notes-mcp', 'notes-mcp'],
  [true, '"C:\\Program Files\\nodejs\\node.exe" C:\\srv\\a.js', 'node C:\\srv\\a.js'],
  [false, 'npm exec @scope/files /srv', 'npx -y @scope/files /other'],
  [false, 'npm exec /srv', 'npx files /srv'],
  [false, 'vim /srv/a.js', 'node /srv/a.js'],
  [false, 'node /srv/a.js --ro', 'node /srv/a.js'],
  [false, 'node /srv/data.js', 'node a.js'],
])('%s: "%s" was started by "%s"', (expected, line, entry) => {
  const [command, ...args] = entry.split(' ');
  expect(matchesCommand(line, command, args)).toBe(expected);
});

test.each([
  ['/opt/bin/claude --resume', 'claude', false],
  ['node --no-warnings /usr/bin/gemini', 'gemini', false],
  [
    '/Applications/Cursor.app/Contents/Frameworks/X.app/Contents/MacOS/Cursor Helper (Plugin) --type=utility',
    'Cursor Helper (Plugin)',
    false,
  ],
  ['"C:\\Program Files\\Code\\Code.exe" --type=utility', 'Code', false],
  ['-zsh', '-zsh', false],
  ['/bin/bash -l', 'bash', false],
  ['sh -c mcp-manager serve', 'sh', true],
  ['npm exec mcp-manager serve', 'npm', true],
  ['node /usr/lib/node_modules/npm/bin/npx-cli.js files', 'npx', true],
])('"%s" runs %s', (line, program, wraps) => {
  expect([runningProgram(line), isWrapper(line)]).toEqual([program, wraps]);
});

const BROWSER = "### Error\nError: Chromium distribution 'chrome' is not found at /opt/google/chrome/chrome";
const REFUSED = (port) => `connect ECONNREFUSED 127.0.0.1:${port}`;

test.each([
  ['failing', 'auth-required', ['ok', '401 Bad credentials', '401 Bad credentials']],
  ['failing', 'missing-dependency', [BROWSER]],
  ['failing', 'session-expired', ['ok', 'Session not found', 'Session not found']],
  ['failing', 'unreachable', [REFUSED(5432), REFUSED(5432)]],
  ['doubtful', 'unreachable', [REFUSED(81), REFUSED(82)]],
  ['doubtful', 'auth-required', ['ok', '403 Forbidden']],
  ['doubtful', 'unknown', ['ok', 'No such note', 'No such note', 'No such note']],
  ['working', undefined, ['ok', '401 Bad credentials', 'ok']],
  ['working', undefined, ['ok', "ENOENT: no such file or directory, open '/a'"]],
  ['none', undefined, []],
])('calls are %s (%s): %j', (kind, cause, texts) => {
  const health = judgeCalls(
    texts.map((text) => ({ time: '2027-01-01T00:00:00Z', ok: text === 'ok', text })),
    {},
  );
  expect([health.kind, health.diagnosis?.cause]).toEqual([kind, cause]);
});

test.each([4, 10, 35])(
  'a crash every %i s is one steady problem, which ends when the server outlasts it',
  (seconds) => {
    const diagnosis = { cause: 'crash', summary: 'It crashed.', fix: '' };
    const crashes = Array.from({ length: 6 }, (_, index) => ({ time: index * seconds * 1000, diagnosis }));
    const at = (now) =>
      crashLoop(
        crashes.filter(({ time }) => time <= now),
        now,
      )?.summary;
    expect(at(seconds * 1000)).toBeUndefined();
    for (let now = 2 * seconds; now < 6 * seconds; now++)
      expect(at(now * 1000)).toContain(`${Math.floor(now / seconds) + 1} times, about every ${seconds}s`);
    expect(at(5 * seconds * 1000 + 110_000)).toBeUndefined();
  },
);
