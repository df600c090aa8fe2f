// Written from public reports, without a look at the code that repairs.
import { readdirSync, readFileSync } from 'node:fs';
import { RUNTIMES } from '../runtimes.js';
import { NEEDS_KEY, NODE_LINE, NODE_SERVER, PYTHON_SERVER, unless } from '../sources.js';

const NPX = { command: 'npx', args: ['-y', 'notes-mcp'] };
const KEY = { NOTES_API_KEY: 'k3y-91827364' };
const NODES = ['node', 'npm', 'npx'];
const PROJECT = '[project]\nname = "notes"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["notes-store"]\n';

const adopt = (world) => world.manager('adopt', '--write');
const rewrite = (world, change) => (file) => world.write(file, change(readFileSync(file, 'utf8')));
const store = (world) => world.wheel('notes-store', '1.0', { 'notes_store.py': '' });

export const setUps = {
  'npx comes from fnm, which only an interactive shell sets up'(world) {
    world.npmServer();
    world.move(NODES, '.local/share/fnm/node-versions/v20.19.0/installation/bin');
    return NPX;
  },
  async "Codex does not see uvx in cargo's folder"(world) {
    await world.pythonServer();
    world.move(['uv', 'uvx'], '.cargo/bin');
    return { client: 'codex', command: 'uvx', args: ['notes-mcp'], startup_timeout_sec: 30 };
  },
  async "the entry names uv in a colleague's home"(world) {
    await store(world);
    world.write('weather/pyproject.toml', PROJECT);
    world.python('weather/main.py', 'import notes_store\n');
    world.move(['uv', 'uvx'], '.local/bin');
    return { command: '/Users/dana/.local/bin/uv', args: ['--directory', world.path('weather'), 'run', 'main.py'] };
  },
  async "a global npm install is under the user's own prefix"(world) {
    world.npmServer(NODE_LINE, { bin: { 'notes-mcp': 'index.js' } });
    await world.run('npm', ['config', 'set', 'prefix', world.path('tools/npm')]);
    await world.run('npm', ['install', '-g', 'notes-mcp']);
    world.write('.bash_profile', '. ~/.bashrc\n');
    world.write('.bashrc', 'case $- in *i*) ;; *) return ;; esac\nexport PATH="$HOME/tools/npm/bin:$PATH"\n');
    return { client: 'cursor', command: 'notes-mcp' };
  },
  'an adopted server names a Node that nvm has uninstalled'(world) {
    world.npmServer();
    world.move(NODES, '.nvm/versions/node/v20.19.0/bin');
    const command = world.path('.nvm/versions/node/v18.17.1/bin/npx');
    return { ...NPX, command, after: () => adopt(world) };
  },
  "the system's Node has no fetch, and Volta has a newer one"(world) {
    world.move(['node'], '.volta/tools/image/node/20.19.0/bin');
    world.link('system/node', RUNTIMES.oldNode);
    return { client: 'vscode', type: 'stdio', command: 'node', args: [world.node(undefined, 'const get = fetch;\n')] };
  },
  async 'the README says python, and the modules are in the venv beside src'(world) {
    await world.venv('notes/venv', ['notes_store']);
    return {
      command: 'python',
      args: [world.python('notes/src/server.py', 'import notes_store\n')],
      kinds: ['python-environment'],
    };
  },
  "the system's Python cannot read a union of types, and pyenv has one that can"(world) {
    world.link('.pyenv/versions/3.11.9/bin/python3', RUNTIMES.python3);
    world.link('system/python3', RUNTIMES.oldPython);
    const script = world.python(undefined, 'def find(title: str | None = None): pass\n');
    return { client: 'claude-code', command: 'python3', args: [script] };
  },
  'an entry for Windows was copied to Linux'(world) {
    world.npmServer();
    return { client: 'cursor', command: 'cmd', args: ['/c', 'npx', '-y', 'notes-mcp'] };
  },
  'Codex has the whole line as its command, with a quoted folder'(world) {
    world.write('My Notes/a.md', '');
    world.npmServer(NODE_LINE + unless("require('fs').existsSync(process.argv[2])", 'No such folder'));
    return { client: 'codex', command: `npx -y notes-mcp "${world.path('My Notes')}"` };
  },
  'a strict parser gets an option and its value as one argument'(world) {
    const options = "require('util').parseArgs({ options: { transport: { type: 'string' } } });\n";
    return { client: 'claude-code', command: 'node', args: [world.node(undefined, options), '--transport stdio'] };
  },
  'a path dragged from a terminal keeps its backslashes'(world) {
    const script = world.node('Mobile Documents/notes server/index.js');
    return { command: 'node', args: [script.replaceAll(' ', '\\ ')], kinds: ['stray-characters'] };
  },
  async '$HOME is in the folder for uv, which is not on the PATH either'(world) {
    await store(world);
    world.write('code/notes/pyproject.toml', PROJECT);
    world.python('code/notes/server.py', 'import notes_store\n');
    world.move(['uv', 'uvx'], '.local/bin');
    return { command: 'uv', args: ['run', '--directory', '$HOME/code/notes', 'server.py'] };
  },
  'the entry says build, and the compiler writes to dist'(world) {
    world.write('notes/package.json', { name: 'notes', main: 'dist/index.js', bin: { notes: 'dist/index.js' } });
    world.node('notes/dist/index.js');
    const args = [world.path('notes/build/index.js')];
    return { client: 'claude-code', command: 'node', args, after: () => adopt(world) };
  },
  'a server of the inventory has a relative path from where it was added'(world) {
    world.node('project/mcp/server.js');
    const after = async (file) => {
      world.write(file, { mcpServers: {} });
      await world.manager('add', 'notes', '--', 'node', './mcp/server.js');
      await world.manager('apply', '--write');
    };
    return { after };
  },
  "Codex has its variables under Goose's key"(world) {
    return { client: 'codex', command: 'node', args: [world.node(undefined, NEEDS_KEY)], envs: KEY };
  },
  "the key is in the server's .env, which it reads from the working directory"(world) {
    world.write('notes/.env', `NOTES_API_KEY=${KEY.NOTES_API_KEY}\n`);
    world.write('notes/package.json', { name: 'notes' });
    const load = 'try { process.loadEnvFile(); } catch {}\n';
    return { command: 'node', args: [world.node('notes/dist/index.js', load + NEEDS_KEY)] };
  },
  'a variable is set in front of the command, as in a shell'(world) {
    world.npmServer(NODE_LINE + NEEDS_KEY);
    return { client: 'gemini', command: `NOTES_API_KEY=${KEY.NOTES_API_KEY}`, args: ['npx', '-y', 'notes-mcp'] };
  },
  async 'uv runs Python on a script by its full path, away from its project'(world) {
    await store(world);
    world.write('notes/pyproject.toml', PROJECT);
    return { command: 'uv', args: ['run', 'python', world.python(undefined, 'import notes_store\n')] };
  },
  'a start script from a zip has lost its run bit and has Windows line ends'(world) {
    return { command: world.write('notes/start.sh', `#!/bin/bash\r\nexec node ${world.node()}\r\n`) };
  },
  'a module is run with a cwd that Claude Desktop ignores'(world) {
    world.write('notes/notes_mcp/__init__.py', '');
    world.python('notes/notes_mcp/server.py');
    return { command: 'python3', args: ['-m', 'notes_mcp.server'], cwd: world.path('notes') };
  },
  async "npx's install was cut off before all of the package's files were written"(world) {
    const manifest = { name: 'notes-mcp', version: '1.0.0', bin: { notes: 'index.js' } };
    world.publish(manifest, { 'index.js': `${NODE_LINE}require('./server.js');`, 'server.js': NODE_SERVER });
    await world.run(NPX.command, NPX.args);
    const [hash] = readdirSync(world.path('.npm/_npx'));
    world.remove(`.npm/_npx/${hash}/node_modules/notes-mcp/server.js`);
    return { ...NPX, client: 'cursor' };
  },
  async 'a new major version of a library broke a server that uvx takes --from a package'(world) {
    await world.wheel('notes-store', '1.4', { 'notes_store/__init__.py': 'def connect(): pass\n' });
    await world.wheel('notes-store', '2.0', { 'notes_store/__init__.py': '' });
    const files = { 'notes_mcp/__init__.py': `from notes_store import connect\n${PYTHON_SERVER}` };
    await world.wheel('notes-mcp', '1.0', files, {
      headers: ['Requires-Dist: notes-store>=1.0'],
      script: 'notes = notes_mcp:main',
    });
    return { client: 'codex', command: 'uvx', args: ['--from', 'notes-mcp', 'notes'] };
  },
  "VS Code's file has Claude's key, and the path has quotes around it"(world) {
    const after = rewrite(world, (text) => text.replace('"servers"', '"mcpServers"'));
    return { client: 'vscode', command: 'node', args: [`"${world.node()}"`], after };
  },
  "Claude Code's server is in settings.json"(world) {
    const after = (file) => {
      world.write('.claude/settings.json', { model: 'opus', ...JSON.parse(readFileSync(file, 'utf8')) });
      world.write(file, { numStartups: 4 });
    };
    return { client: 'claude-code', command: 'node', args: [world.node()], after };
  },
  "Codex's table is called mcpServers"(world) {
    const after = rewrite(world, (text) => `# mine\nmodel = "o3"\n\n${text.replaceAll('mcp_servers', 'mcpServers')}`);
    return { client: 'codex', command: 'node', args: [world.node()], after };
  },
  'a comma stayed when the next server was deleted, and npx is under nvm'(world) {
    world.npmServer();
    world.move(NODES, '.nvm/versions/node/v20.19.0/bin');
    return { ...NPX, after: rewrite(world, (text) => text.replace(/\}(\s*\}\s*\})$/, '},$1')) };
  },
  async "a crashed client's copy still holds the port"(world) {
    const prelude = `import { createServer } from 'node:net';
await new Promise((resolve) => createServer().listen(38517, '127.0.0.1', resolve));
process.stdin.on('end', () => setTimeout(() => process.ppid === 1 || process.exit(), 500));
`;
    const entry = { command: 'node', args: [world.node('notes/server.mjs', prelude)] };
    await world.abandon(entry);
    return entry;
  },
  async "a crashed client's copy still holds the lock of the database"(world) {
    const prelude = `import atexit, os, sqlite3, time
db = sqlite3.connect(${JSON.stringify(world.path('project/notes.db'))}, timeout=0.2)
db.execute("begin exclusive")
atexit.register(lambda: (time.sleep(0.5), os.getppid() == 1 and time.sleep(600)))
`;
    const entry = { command: 'python3', args: [world.python(undefined, prelude)] };
    await world.abandon(entry);
    return { ...entry, client: 'claude-code' };
  },
  'the state folder with the launcher did not come along to a new machine'(world) {
    const after = async () => {
      await adopt(world);
      world.remove('.mcp-manager');
    };
    return { client: 'cursor', command: 'node', args: [world.node()], after };
  },
};
