import { NEEDS_KEY, unless } from '../sources.js';

const NEEDS_FOLDER = "require('fs').readdirSync(process.argv[2]);\n";
const PARSES_OPTIONS = `import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--transport", choices=["stdio", "sse"], required=True)
parser.parse_args()
`;

export const setUps = {
  'the whole line is the command'(world) {
    world.npmServer();
    return { command: 'npx -y notes-mcp', kinds: ['whole-line'] };
  },
  'the line has a variable in front and a path with spaces': (world) => ({
    command: `NOTES_API_KEY=k3y-91827364 node ${world.node('My Notes/server.js', NEEDS_KEY)}`,
    kinds: ['whole-line'],
  }),
  'an option and its value are one argument': (world) => ({
    command: 'python3',
    args: [world.python('notes/server.py', PARSES_OPTIONS), '--transport stdio'],
    kinds: ['joined-arguments'],
  }),
  'the script is under ~ and its folder under $HOME'(world) {
    world.node('notes/server.js', NEEDS_FOLDER);
    return { command: 'node', args: ['~/notes/server.js', '$HOME/notes'], kinds: ['unexpanded-folder'] };
  },
  'there are stray quotes and a space': (world) => ({
    command: 'node ',
    args: [`"${world.node()}"`],
    kinds: ['stray-characters'],
  }),
  "the path is relative to the server's own project"(world) {
    world.node('code/notes-mcp/build/index.js');
    world.write('project/build/index.js', 'process.exit(3)');
    return { command: 'node', args: ['build/index.js'], kinds: ['relative-path'] };
  },
  'the build went to dist'(world) {
    world.node('notes/dist/index.mjs');
    return { command: 'node', args: [world.path('notes/build/index.js')], kinds: ['wrong-path'] };
  },
  "the package's bin has another name"(world) {
    world.node('notes/bin/notes.js');
    world.write('notes/package.json', { name: 'notes', bin: 'bin/notes.js' });
    return { command: 'node', args: [world.path('notes/index.js')], kinds: ['wrong-path'] };
  },
  "the path is a colleague's, and in another case"(world) {
    world.python('work/notes/server.py');
    return { command: 'python3', args: ['/Users/alex/Work/notes/server.py'], kinds: ['wrong-path'] };
  },
  'two letters of the name are swapped'(world) {
    world.node();
    return { command: 'node', args: [world.path('notes/sevrer.js')], kinds: ['wrong-path'] };
  },
  'the variables are under "environment"': (world) => ({
    command: 'node',
    args: [world.node('notes/server.js', NEEDS_KEY)],
    environment: { NOTES_API_KEY: 'k3y-91827364' },
    kinds: ['wrong-key'],
  }),
  'the arguments are under "arguments"'(world) {
    world.node('system/notes-mcp', `#!/usr/bin/env node\n${NEEDS_FOLDER}`, 0o755);
    return { command: 'notes-mcp', arguments: [world.home], kinds: ['wrong-key'] };
  },
  "the variable's name is misspelt": (world) => ({
    command: 'node',
    args: [world.node('notes/server.js', NEEDS_KEY)],
    env: { NOTES_APIKEY: 'k3y-91827364' },
    kinds: ['variable-name'],
  }),
  'the transport is not given': (world) => ({
    command: 'python3',
    args: [world.python('notes/server.py', PARSES_OPTIONS)],
    kinds: ['stdio-option'],
  }),
  'three faults are in one entry'(world) {
    const usage = 'Usage: notes [options]\n  --stdio     Use standard input\n  --port <n>  Listen on a port';
    world.node('notes/dist/index.js', unless("process.argv.includes('--stdio')", usage));
    return {
      command: `node ${world.path('notes/build/index.js')}`,
      kinds: ['whole-line', 'wrong-path', 'stdio-option'],
    };
  },
};
