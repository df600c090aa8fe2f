import { cpSync, realpathSync } from 'node:fs';
import { RUNTIMES } from '../runtimes.js';
import { NODE_LINE } from '../sources.js';

const NVM = '.nvm/versions/node/v20.19.0/bin';
const NEEDS_NEW_NODE = 'globalThis.notes ??= new Map();\n';

export const setUps = {
  'npx and its Node are only in nvm'(world) {
    world.move(['node', 'npm', 'npx'], NVM);
    world.npmServer();
    return { command: 'npx', args: ['-y', 'notes-mcp'], kinds: ['program-elsewhere'] };
  },
  'npx is given by its path, and finds no Node'(world) {
    world.move(['node', 'npm', 'npx'], NVM);
    world.npmServer();
    return { command: world.path(NVM, 'npx'), args: ['-y', 'notes-mcp'], kinds: ['path-variable'] };
  },
  'only a noisy login shell knows the folder'(world) {
    world.node('odd place/notes-mcp', NODE_LINE, 0o755);
    world.write(
      '.bash_profile',
      'printf "Welcome!\\nPATH=/nowhere"; read answer; sleep 9 &\nPATH="$HOME/odd place:$PATH"\n',
    );
    return { command: 'notes-mcp', kinds: ['program-elsewhere'] };
  },
  async 'uvx is in ~/.local/bin, and the login shell hangs'(world) {
    world.move(['uv', 'uvx'], '.local/bin');
    world.write('.bash_profile', 'sleep 600\n');
    await world.pythonServer();
    return { command: 'uvx', args: ['notes-mcp'], kinds: ['program-elsewhere'] };
  },
  'the server starts a program that is not on its PATH'(world) {
    world.move(['uv'], '.cargo/bin');
    const script = world.node('notes/server.js', "require('child_process').execFileSync('uv', ['--version']);\n");
    return { command: 'node', args: [script], kinds: ['path-variable'] };
  },
  'an upgrade took the versioned Node away'(world) {
    world.link(`${NVM}/node`, RUNTIMES.node);
    return {
      command: world.path('.nvm/versions/node/v18.17.1/bin/node'),
      args: [world.node()],
      kinds: ['program-moved'],
    };
  },
  'Node is too old'(world) {
    world.move(['node'], '.local/share/mise/installs/node/20.19.0/bin');
    world.link('system/node', RUNTIMES.oldNode);
    return { command: 'node', args: [world.node('notes/server.js', NEEDS_NEW_NODE)], kinds: ['runtime-version'] };
  },
  "a bin's Node is too old"(world) {
    world.move(['node'], NVM);
    world.link('system/node', RUNTIMES.oldNode);
    world.node('system/notes-mcp', NODE_LINE + NEEDS_NEW_NODE, 0o755);
    return { command: 'notes-mcp', kinds: ['runtime-version'] };
  },
  'Python is too old'(world) {
    world.move(['python3'], '.pyenv/versions/3.12.1/bin');
    world.link('system/python3', RUNTIMES.oldPython);
    const script = world.python('notes/server.py', 'LIMIT: int | None = None\n');
    return { command: 'python3', args: [script], kinds: ['runtime-version'] };
  },
  'there is only python3': (world) => ({ command: 'python', args: [world.python()], kinds: ['program-elsewhere'] }),
  async 'there is uv and no uvx'(world) {
    world.move(['uvx']);
    await world.pythonServer();
    return { command: 'uvx', args: ['notes-mcp'] };
  },
  async 'uv is typed for uvx'(world) {
    await world.pythonServer();
    return { command: 'uv', args: ['notes-mcp'], kinds: ['runner'] };
  },
  async "the module is in the project's environment"(world) {
    await world.venv('notes/.venv', ['notes_store']);
    const script = world.python('notes/server.py', 'import notes_store\n');
    return { command: 'python3', args: [script], kinds: ['python-environment'] };
  },
  async 'the environment is .venv, not venv'(world) {
    await world.venv('notes/.venv', ['notes_store']);
    return {
      command: world.path('notes/venv/bin/python'),
      args: [world.python('notes/server.py', 'import notes_store\n')],
    };
  },
  async "the environment's Python is gone"(world) {
    const gone = world.path('old-python/bin/python3');
    cpSync(realpathSync(RUNTIMES.python3), gone);
    world.link('old-python/lib', realpathSync(`${RUNTIMES.python3.replace(/bin\/python$/, '')}lib`));
    const command = await world.venv('notes/.venv', ['notes_store'], gone);
    world.remove('old-python');
    return {
      command,
      args: [world.python('notes/server.py', 'import notes_store\n')],
      kinds: ['orphaned-environment'],
    };
  },
};
