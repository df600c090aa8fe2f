import { NODE_LINE } from '../sources.js';

const READS_SETTINGS = "require('fs').readFileSync('settings.json');\n";

export const setUps = {
  'the script has no #! line': (world) => ({
    command: world.node('notes/server.js', '', 0o755),
    kinds: ['interpreter'],
  }),
  'the script has no run bit': (world) => ({
    command: world.python('notes/server.py', '#!/usr/bin/env python3\n'),
    kinds: ['interpreter'],
  }),
  'the #! line ends in CRLF': (world) => ({
    command: world.node('notes/server', '#!/usr/bin/env node\r\n', 0o755),
    kinds: ['interpreter'],
  }),
  'a shell script has CRLF throughout': (world) => ({
    command: world.write('notes/start.sh', `#!/bin/sh\r\nset -e\r\nexec node ${world.node()}\r\n`, 0o755),
    kinds: ['line-ends'],
  }),
  "a package's bin has no #! line"(world) {
    world.npmServer("require('fs').readdirSync(process.argv[2]);\n");
    world.write('My Notes/a.md', '');
    return { command: 'npx', args: ['-y', 'notes-mcp', world.path('My Notes')], kinds: ['interpreter'] };
  },
  'it reads a file from its own folder, in a client that has cwd'(world) {
    world.write('notes/package.json', {});
    world.write('notes/settings.json', {});
    const args = [world.node('notes/dist/index.js', READS_SETTINGS)];
    return { client: 'gemini', command: 'node', args, kinds: ['working-directory'] };
  },
  'it reads a file from its own folder, in a client that has no cwd'(world) {
    world.write('notes/settings.json', {});
    return { command: world.node('notes/server.js', NODE_LINE + READS_SETTINGS, 0o755), kinds: ['working-directory'] };
  },
};
