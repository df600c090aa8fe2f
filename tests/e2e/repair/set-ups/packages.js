import { readdirSync } from 'node:fs';
import { RUNTIMES } from '../runtimes.js';
import { NODE_LINE } from '../sources.js';

const NPX = { command: 'npx', args: ['-y', 'notes-mcp'] };
const UVX = { command: 'uvx', args: ['notes-mcp'] };

const library = (world, version, text) =>
  world.publish({ name: 'notes-store', version, type: 'module', main: 'index.js' }, { 'index.js': text });

export const setUps = {
  async "a dependency is gone from npx's folder"(world) {
    library(world, '1.0.0', 'export const open = 1;');
    world.npmServer(`${NODE_LINE}import 'notes-store';\n`, { type: 'module', dependencies: { 'notes-store': '1' } });
    await world.run(NPX.command, NPX.args);
    const [hash] = readdirSync(world.path('.npm/_npx'));
    world.remove(`.npm/_npx/${hash}/node_modules/notes-store/index.js`);
    return { ...NPX, kinds: ['damaged-npx-folder'] };
  },
  'an npm package needs what it lists only for development'(world) {
    library(world, '1.0.0', 'export const open = 1;');
    world.npmServer(`${NODE_LINE}import 'notes-store';\n`, {
      type: 'module',
      devDependencies: { 'notes-store': '^1' },
    });
    return { ...NPX, kinds: ['undeclared-dependency'] };
  },
  "an npm dependency's next major version dropped an export"(world) {
    library(world, '1.4.0', 'export const open = 1;');
    library(world, '2.0.0', 'export const connect = 1;');
    const manifest = { type: 'module', dependencies: { 'notes-store': '>=1' } };
    world.npmServer(`${NODE_LINE}import { open } from 'notes-store';\n`, manifest);
    return { ...NPX, kinds: ['unpinned-dependency'] };
  },
  async 'mcp 2 dropped a module'(world) {
    await world.wheel('mcp', '1.9.0', { 'mcp/__init__.py': '', 'mcp/server/fastmcp.py': 'class FastMCP: pass' });
    await world.wheel('mcp', '2.0.0', { 'mcp/__init__.py': '', 'mcp/server/mcpserver.py': '' });
    await world.pythonServer('from mcp.server.fastmcp import FastMCP\n', { headers: ['Requires-Dist: mcp>=1.2'] });
    return { ...UVX, kinds: ['unpinned-dependency'] };
  },
  async "a Python dependency's minor version dropped a parameter"(world) {
    await world.wheel('web-client', '0.27.2', { 'webc.py': 'class Client:\n  def __init__(self, proxies): pass' });
    await world.wheel('web-client', '0.28.0', { 'webc.py': 'class Client:\n  def __init__(self): pass' });
    await world.pythonServer('import webc\nwebc.Client(proxies=None)\n', { headers: ['Requires-Dist: web-client'] });
    return { ...UVX, kinds: ['unpinned-dependency'] };
  },
  async 'a Python package forgot to declare PyYAML'(world) {
    await world.wheel('PyYAML', '6.0', { 'yaml/__init__.py': '' });
    await world.pythonServer('import yaml\n');
    return { ...UVX, kinds: ['undeclared-dependency'] };
  },
  async "a Python package's command has another name"(world) {
    await world.pythonServer('', { command: 'notes-server' });
    return { ...UVX, kinds: ['runner'] };
  },
  async 'uvx is told a Python that is too old'(world) {
    await world.pythonServer('', { headers: ['Requires-Python: >=3.10'] });
    world.link('system/python3.8', RUNTIMES.oldPython);
    return { command: 'uvx', args: ['--python', '3.8', 'notes-mcp'], kinds: ['runtime-version'] };
  },
};
