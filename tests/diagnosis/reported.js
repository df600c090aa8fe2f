// Model-written logs of the kinds that users report: [cause, key fact, log, what else is known].
const lines = (...all) => all.join('\n');
const desktop = (...said) =>
  lines(
    '2026-05-01T10:00:00.000Z [info] [notes] Initializing server...',
    '2026-05-01T10:00:00.005Z [info] [notes] Using MCP server command: notes-server with args and path: {',
    '} %o',
    '2026-05-01T10:00:00.010Z [info] [notes] Server started and connected successfully',
    ...said,
    '2026-05-01T10:00:01.000Z [info] [notes] Server transport closed unexpectedly',
  );
const NPX = '/home/dev/.npm/_npx/0123456789abcdef/node_modules';
const running = { phase: 'running' };

export const reported = [
  ['unknown', 'no known cause', desktop()],
  ['command-not-found', 'notes-server', desktop('Failed to spawn process: No such file or directory')],
  ['command-not-found', 'command deno was', 'spawn deno ENOENT spawn deno ENOENT'],
  ['command-not-found', 'docker', 'Cannot go on: docker is not installed.', { exitCode: 1 }],
  ['command-not-found', '/app/serve', 'exec /app/serve: no such file or directory', { exitCode: 255 }],
  ['command-not-found', '/opt/py', 'notes: line 2: exec: /opt/py: cannot execute: No such file or directory'],
  [
    'command-not-found',
    'notes-server',
    lines(
      'sh: 1: notes-server: not found',
      'McpError: MCP error -32000: Connection closed',
      '    at Client._onclose (/srv/bridge/protocol.js:9:1) {',
      '  code: -32000',
      '}',
    ),
  ],
  ['permission-denied', '~/.npm', '', { command: 'npx', args: ['notes'], exitCode: 243 }],
  [
    'bad-path',
    '/srv/gone/notes.db',
    'sqlite3.OperationalError: unable to open database file',
    { command: 'python3', args: ['/srv/main.py', '--db', '/srv/gone/notes.db'] },
  ],
  ['bad-path', 'Notes.csproj', lines('error MSB1009: Project file does not exist.', 'Switch: Notes.csproj')],
  ['bad-path', 'keys.json', lines(`Error: Cannot find module '${NPX}/keys.json'`, 'Require stack:', `- ${NPX}/a/b.js`)],
  ['missing-dependency', 'motto', "TypeError: FastMCP.__init__() got an unexpected keyword argument 'motto'"],
  [
    'missing-dependency',
    'fast.node',
    lines('Error: Could not locate the bindings file. Tried:', ' → /srv/build/fast.node'),
  ],
  ['package-not-found', 'notes-lib', 'Package `notes-lib` does not provide any executables.'],
  [
    'package-not-found',
    'acme/notes',
    'docker: Error response from daemon: Head "https://images.example.com/v2/x": denied.',
    { command: 'docker', args: ['run', '-i', '-m', '1g', 'acme/notes'] },
  ],
  [
    'package-cache-corrupt',
    '_npx/0123456789abcdef',
    lines(`${NPX}/notes/index.js:40`, '  const ha', '', 'SyntaxError: Unexpected end of input'),
  ],
  ['runtime-version', 'Node 14', lines('npx: installed 12 in 2.1s', "Unexpected token '.'")],
  ['runtime-version', 'too old', lines('SyntaxError: Unexpected token *', '    at createScript (vm.js:56:10)')],
  [
    'runtime-version',
    '3.12',
    lines('  x No solution found:', '  `-> Because the requested Python version (>=3.8) does not satisfy Python>=3.12'),
  ],
  [
    'missing-env',
    'NOTES_URL',
    lines(
      'Traceback (most recent call last):',
      '  File "<frozen os>", line 679, in __getitem__',
      "KeyError: 'NOTES_URL'",
    ),
  ],
  ['missing-env', 'NOTES_TOKEN', "thread 'main' panicked at src/main.rs:3:9:\nNOTES_TOKEN: NotPresent"],
  ['missing-env', 'NOTES_DIR', "ENOENT: lstat '/srv/${NOTES_DIR}' MCP error -32000: Connection closed"],
  ['resource-in-use', 'lock', 'could not lock the index: resource temporarily unavailable'],
  ['resource-in-use', '7001', 'fatal: unable to bind port 7001'],
  ['auth-required', 'credentials', '{"error":"Invalid or missing access token"}'],
  ['auth-required', 'Sign in', "No account found. Run 'notes auth login' first."],
  ['auth-required', 'register', lines('Error: ServerError', '    at registerClient (/srv/auth.js:4:2)')],
  ['session-expired', 'session', 'Error sending message: 404', running],
  ['session-expired', 'session', 'HTTP 400 Bad Request: Server not initialized', running],
  ['unreachable', '127.0.0.1:9200', 'The search service is not running at 127.0.0.1:9200'],
  ['unreachable', 'reach', "Couldn't reach the service. Check that the server is running."],
  ['slow-start', 'downloaded', 'weights.bin:  40%|████      | 80.0M/200M [00:09<00:13, 9MB/s]'],
  [
    'slow-start',
    'notes-mcp',
    lines('Starting new stdio process with command: npx -y notes-mcp /srv', 'MCP error -32001: Request timed out'),
  ],
  [
    'slow-start',
    'git.example.com/notes',
    lines('MCP client for `notes` timed out after 10 seconds.', '  startup_timeout_sec = XX'),
    { command: 'uvx', args: ['--python', '3.12', '--from', 'git+https://git.example.com/notes', 'serve'] },
  ],
  [
    'out-of-memory',
    'heap',
    lines('FATAL ERROR: JavaScript heap out of memory', ' 1: 0xb1 node::Abort()', 'Aborted (core dumped)'),
  ],
];
