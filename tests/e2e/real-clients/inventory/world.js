// A scratch home and a private /etc, in which a real client and mcp-manager can each say what they see.
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { bin, sandbox } from '../../../support/sandbox.js';
import { program } from '../programs.js';

const FROM_ETC = ['passwd', 'group', 'hosts', 'nsswitch.conf', 'ld.so.cache'];

const namesIn = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);

/** Each client's program, and the servers that its `mcp list` shows as running. Codex starts none. */
const CLIENTS = {
  'claude-code': { program: 'claude', running: (text) => namesIn(text, /^(\S+): .* - . Connected$/gm) },
  gemini: { program: 'gemini', running: (text) => namesIn(text, /^. ([\w-]+)\b.* - Connected$/gm) },
  opencode: { program: 'opencode', running: (text) => namesIn(text, /✓ (\S+) connected/g) },
  codex: {
    program: 'codex',
    flags: ['--json'],
    running: (_text, stdout) => JSON.parse(stdout || '[]').flatMap(({ name, enabled }) => (enabled ? name : [])),
  },
};

export async function world(id) {
  const box = sandbox();
  const cwd = join(box.userHome, 'work/repo');
  const [etc, server, log] = ['etc', 'server.cjs', 'started.log'].map((name) => join(box.userHome, name));
  for (const folder of [cwd, etc]) mkdirSync(folder, { recursive: true });
  for (const name of FROM_ETC) if (existsSync(`/etc/${name}`)) copyFileSync(`/etc/${name}`, join(etc, name));
  copyFileSync(join(import.meta.dirname, 'server.cjs'), server);
  await execa('git', ['init', '-q'], { cwd });

  /** Runs a command with ~/etc in the place of /etc, and tells which servers it started. */
  async function run(command, args, options = {}) {
    writeFileSync(log, '');
    const mounted = ['--mount', 'sh', '-c', 'mount --bind "$0" /etc && exec "$@"', etc, command, ...args];
    const settings = { cwd, env: box.env, extendEnv: false, reject: false, all: true, stdin: 'ignore', ...options };
    const result = await execa('unshare', mounted, settings);
    const starts = [...new Set(readFileSync(log, 'utf8').split('\n').filter(Boolean))]
      .sort()
      .map((line) => JSON.parse(line));
    return { ...result, text: stripVTControlCharacters(result.all), starts };
  }
  const client = (...args) => run(program(CLIENTS[id].program), args);
  async function ours(...args) {
    const result = await run(process.execPath, [bin, ...args, '--json']);
    if (!result.stdout) throw new Error(result.text);
    return { ...JSON.parse(result.stdout), exitCode: result.exitCode, starts: result.starts };
  }

  return {
    ...box,
    cwd,
    run,
    client,
    ours,
    /** A stdio entry for the recording server. */
    entry: (...args) => ({ command: 'node', args: [server, ...args] }),
    async real() {
      // With remembered answers, a relay would not start its server.
      rmSync(join(box.stateDir, 'cache'), { recursive: true, force: true });
      const { text, stdout, starts, exitCode } = await client('mcp', 'list', ...(CLIENTS[id].flags ?? []));
      return { names: CLIENTS[id].running(text, stdout).sort(), starts, exitCode, text, stdout };
    },
    /** The rows of our inventory that say the client runs them here. */
    async inventory() {
      const { servers, problems } = await ours('inventory', '--client', id);
      // opencode asks for no approval, and so has none on record.
      const rows = servers.filter(
        ({ enabled, approved, overriddenBy, disabledHere, project }) =>
          enabled && (approved || id === 'opencode') && !overriddenBy && !disabledHere && [null, cwd].includes(project),
      );
      return { rows, names: rows.map(({ name }) => name).sort(), problems };
    },
  };
}
