import { NEEDS_KEY, NODE_LINE } from '../sources.js';

export const setUps = {
  'only the user has the key': (world) => ({
    command: 'node',
    args: [world.node('notes/server.js', NEEDS_KEY)],
    stays: /needs a value for NOTES_API_KEY/,
  }),
  'the script is gone, and its neighbours are other servers'(world) {
    world.node('notes/server-rw.js');
    world.node('notes/mail.js');
    return { command: 'node', args: [world.path('notes/server-ro.js')], stays: /server-ro\.js does not exist/ };
  },
  'there is no such package, only one of a like name'(world) {
    world.npmServer();
    return { command: 'npx', args: ['-y', 'notes-mpc'], stays: /no package notes-mpc/ };
  },
  "a package imports a name that no manifest gives, and a stranger's package has"(world) {
    world.publish({ name: 'helpers', version: '1.0.0' }, { 'index.js': '' });
    world.npmServer(`${NODE_LINE}require('helpers');\n`);
    return { command: 'npx', args: ['-y', 'notes-mcp'], stays: /helpers/ };
  },
  'behind CRLF line ends is a bug of its own'(world) {
    const script = world.node('notes/server.js', "throw new RangeError('the index is full');\n");
    return {
      command: world.write('notes/start.sh', `#!/bin/sh\r\nexec node ${script}\r\n`, 0o755),
      stays: /the index is full/,
    };
  },
};
