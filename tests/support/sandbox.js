import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const bin = join(root, 'dist/mcp-manager.cjs');

/** Windows finds the home by other variables, and Node hands a child the real ones where they are left out. */
export function homeVariables(home) {
  if (process.platform !== 'win32') return { HOME: home };
  const [APPDATA, LOCALAPPDATA] = ['Roaming', 'Local'].map((name) => join(home, 'AppData', name));
  return { HOME: home, USERPROFILE: home, APPDATA, LOCALAPPDATA };
}

/** A scratch user with a home and a project, removed after the test. The dashboard is off unless `config` says so. */
export function sandbox(config = {}) {
  const userHome = realpathSync.native(mkdtempSync(join(tmpdir(), 'mm-')));
  onTestFinished(() => rmSync(userHome, { recursive: true, force: true, maxRetries: 5 }));
  const stateDir = join(userHome, '.mcp-manager');
  const cwd = join(userHome, 'project');
  const env = { ...homeVariables(userHome), PATH: process.env.PATH };
  mkdirSync(cwd);
  mkdirSync(stateDir, { mode: 0o700 });

  const box = {
    userHome,
    stateDir,
    cwd,
    env,
    /** For calling an operation in this process. */
    context: {
      stateDir,
      userHome,
      cwd,
      env,
      platform: process.platform,
      caller: { project: cwd },
      confirm: async () => 'unavailable',
      progress: () => {},
    },
    /** Writes text, or a value as JSON, to a path under the user's home. */
    write(path, content) {
      const file = resolve(userHome, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content, null, 2));
      return file;
    },
    configure: (settings) => box.write('.mcp-manager/mcp-manager.config.json', { dashboardPort: 0, ...settings }),
    /** Runs the built command. It never rejects: check `exitCode`. */
    cli: (args, options = {}) =>
      execa(process.execPath, [bin, ...args], {
        cwd,
        extendEnv: false,
        reject: false,
        ...options,
        env: { ...env, ...options.env },
      }),
    async json(args, options) {
      const { stdout, stderr } = await box.cli([args[0], '--json', ...args.slice(1)], options);
      if (!stdout) throw new Error(stderr);
      return JSON.parse(stdout);
    },
  };
  box.configure(config);
  return box;
}
