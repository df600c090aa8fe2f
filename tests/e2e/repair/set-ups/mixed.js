import { RUNTIMES } from '../runtimes.js';
import { NEEDS_KEY, NODE_LINE, PYTHON_SERVER, unless } from '../sources.js';

const FASTMCP = 'from mcp.server.fastmcp import FastMCP\nFastMCP("notes").run()\n';

async function uvProject(world) {
  await world.wheel('notes-store', '1.0', { 'notes_store.py': '' });
  world.write(
    'code/notes/pyproject.toml',
    '[project]\nname = "notes"\nversion = "1"\ndependencies = ["notes-store"]\n',
  );
  return world.python('code/notes/server.py', 'import notes_store\n');
}

export const setUps = {
  async 'uv run is given a script without its project'(world) {
    await uvProject(world);
    return { command: 'uv', args: ['run', 'server.py'] };
  },
  async "uv's --directory begins with ~ and has the wrong case"(world) {
    await uvProject(world);
    return { command: 'uv', args: ['--directory', '~/Code/notes', 'run', 'server.py'] };
  },
  "the command is the README's cd and start"(world) {
    world.node('notes/dist/index.js');
    return { command: 'cd ~/notes && node dist/index.js' };
  },
  'the real SDK is in a conda environment, and the Python on PATH is old'(world) {
    world.link('miniforge3/envs/mcp', RUNTIMES.python3.replace(/\/bin\/python$/, ''));
    world.link('system/python3', RUNTIMES.oldPython);
    return { command: 'python3', args: [world.write('notes/server.py', FASTMCP)] };
  },
  'the key is in a .env beside the script'(world) {
    world.write('notes/.env', 'NOTES_API_KEY=k3y-91827364\n');
    return {
      command: 'node',
      args: [world.node('notes/server.js', `try { process.loadEnvFile(); } catch {}\n${NEEDS_KEY}`)],
    };
  },
  'the package and its option are one argument'(world) {
    world.npmServer();
    return { command: 'npx', args: ['-y', 'notes-mcp --quiet'] };
  },
  'npm is set to refuse what it is not told to install'(world) {
    world.npmServer();
    return { command: 'npx', args: ['notes-mcp'], env: { npm_config_yes: 'false' } };
  },
  'npx runs under an old default of nvm'(world) {
    world.move(['node', 'npm', 'npx'], '.nvm/versions/node/v20.19.0/bin');
    for (const name of ['node', 'npx']) world.link(`system/${name}`, RUNTIMES.oldNode.replace(/node$/, name));
    world.npmServer(`${NODE_LINE}[1].toSorted();\n`, { engines: { node: '>=20' } });
    return { command: 'npx', args: ['-y', 'notes-mcp'] };
  },
  'the code calls a method that the old Node lacks'(world) {
    return { command: RUNTIMES.oldNode, args: [world.node('notes/server.js', "'a'.replaceAll('a', 'b');\n")] };
  },
  async 'a project with its environment was moved'(world) {
    await world.venv('notes/.venv', ['notes_store']);
    const line = `#!${world.path('Downloads/notes/.venv/bin/python')}\nimport notes_store\n`;
    return { command: world.python('notes/.venv/bin/notes-mcp', line, 0o755) };
  },
  'python -m is started outside its project'(world) {
    world.write('projects/notes-mcp/notes_mcp/__main__.py', PYTHON_SERVER);
    return { command: 'python3', args: ['-m', 'notes_mcp'] };
  },
  'npm start is run outside its project'(world) {
    world.node('notes/server.js');
    world.write('notes/package.json', { scripts: { start: 'node server.js' } });
    return { command: 'npm', args: ['--silent', 'start'] };
  },
  'the entry is from Windows'(world) {
    world.npmServer();
    return { command: 'cmd', args: ['/c', 'npx', '-y', 'notes-mcp'] };
  },
  'a Python script is given to node': (world) => ({ command: 'node', args: [world.python()] }),
  "a variable's path begins with ~"(world) {
    world.write('notes/db.json', {});
    const script = world.node('notes/server.js', "require('fs').readFileSync(process.env.NOTES_DB);\n");
    return { command: 'node', args: [script], env: { NOTES_DB: '~/notes/db.json' } };
  },
  'the key was pasted with its quotes': (world) => ({
    command: 'node',
    args: [world.node('notes/server.js', unless("process.env.NOTES_API_KEY === 'k3y-91827364'", '401 Unauthorized'))],
    env: { NOTES_API_KEY: '"k3y-91827364"' },
  }),
  'the script is the folder of the server'(world) {
    world.node('notes/dist/index.js');
    world.write('notes/package.json', { name: 'notes', bin: 'dist/index.js' });
    return { command: 'node', args: [world.path('notes')] };
  },
};
