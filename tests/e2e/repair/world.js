import { chmodSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { buildWheel } from '../../support/python-index.js';
import { startRegistry } from '../../support/registry.js';
import { bin } from '../../support/sandbox.js';
import { RUNTIMES } from './runtimes.js';
import { NODE_LINE, NODE_SERVER, PYTHON_SERVER } from './sources.js';

const SYSTEM_TOOLS = ['sh', 'bash', 'env', 'dirname', 'realpath', 'sleep'];
const ABANDON = `const child = require('child_process').spawn(process.argv[1], process.argv.slice(2), { detached: true });
child.stdout.once('data', () => { console.log(child.pid); process.exit(); });
child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\\n');`;

/** A user's machine, in `home`. Its PATH is one folder, with Node, npm, Python and uv. Paths are taken from the home. */
export async function makeWorld(home) {
  const registry = await startRegistry();
  const path = (...names) => resolve(home, ...names);
  const env = { HOME: home, PATH: path('system'), SHELL: '/bin/bash' };
  const place = (name) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    rmSync(path(name), { force: true });
    return path(name);
  };
  const abandoned = [];
  const world = {
    home,
    env,
    path,
    close() {
      registry.close();
      for (const pid of abandoned) if (existsSync(`/proc/${pid}`)) process.kill(pid, 'SIGKILL');
    },
    /** Writes text, or a value as JSON. */
    write(name, content, mode = 0o644) {
      writeFileSync(place(name), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
      chmodSync(path(name), mode);
      return path(name);
    },
    remove: (name) => rmSync(path(name), { recursive: true }),
    link(name, target) {
      symlinkSync(target, place(name));
      return path(name);
    },
    /** Takes programs off the PATH, and puts them in a folder if one is given. */
    move(names, folder) {
      for (const name of names) {
        world.remove(`system/${name}`);
        if (folder) world.link(join(folder, name), RUNTIMES[name]);
      }
    },
    run: (command, args, options) => execa(command, args, { env, extendEnv: false, cwd: home, input: '', ...options }),
    manager: (...args) => world.run(process.execPath, [bin, ...args]),
    /** Starts a server as a client does that then crashes. */
    async abandon({ command, args }) {
      const { stdout } = await world.run(process.execPath, ['-e', ABANDON, command, ...args]);
      abandoned.push(Number(stdout));
    },
    node: (name = 'notes/server.js', prelude = '', mode = undefined) => world.write(name, prelude + NODE_SERVER, mode),
    python: (name = 'notes/server.py', prelude = '', mode = undefined) =>
      world.write(name, prelude + PYTHON_SERVER, mode),
    /** Makes a virtual environment that has these empty modules, and gives its Python. */
    async venv(name, modules = [], from = 'python3') {
      await world.run(from, ['-m', 'venv', '--without-pip', path(name)]);
      const python = path(name, 'bin/python');
      const { stdout: site } = await world.run(python, ['-c', 'import site; print(site.getsitepackages()[0])']);
      for (const module of modules) world.write(join(site, `${module}.py`), '');
      return python;
    },
    publish: registry.publish,
    /** Publishes `notes-mcp` to the npm registry. */
    npmServer(prelude = NODE_LINE, manifest = {}) {
      const own = { name: 'notes-mcp', version: '1.0.0', bin: { notes: 'index.js' }, ...manifest };
      registry.publish(own, { 'index.js': prelude + NODE_SERVER });
    },
    /** Builds a wheel where uv finds it. */
    async wheel(name, version, files, options) {
      const { filename, bytes } = buildWheel(name, version, files, options);
      writeFileSync(place(`wheels/${filename}`), bytes);
    },
    /** Builds the wheel of `notes-mcp`. */
    pythonServer: (prelude = '', { headers, command = 'notes-mcp' } = {}) =>
      world.wheel(
        'notes-mcp',
        '1.0',
        { 'notes_mcp/__init__.py': prelude + PYTHON_SERVER },
        { headers, script: `${command} = notes_mcp:main` },
      ),
  };

  for (const name of SYSTEM_TOOLS) world.link(`system/${name}`, [`/usr/bin/${name}`, `/bin/${name}`].find(existsSync));
  for (const name of ['node', 'npm', 'npx', 'python3', 'uv', 'uvx']) world.link(`system/${name}`, RUNTIMES[name]);
  mkdirSync(path('wheels'));
  mkdirSync(path('project'));
  world.write('.npmrc', `registry=${registry.url}\naudit=false\nfund=false\nupdate-notifier=false\n`);
  world.write(
    '.config/uv/uv.toml',
    `no-index = true\nfind-links = ["${path('wheels')}"]\npython-downloads = "never"\n`,
  );
  return world;
}
