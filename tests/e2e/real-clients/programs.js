// The real clients and servers that these tests run, installed once into a cache.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

const NPM_PACKAGES = [
  '@anthropic-ai/claude-code@2.1.358',
  '@openai/codex@0.177.4',
  '@google/gemini-cli@0.72.0',
  'opencode-ai@1.19.5',
  'mcp-remote@0.18.3',
  '@playwright/mcp@0.0.83',
  'chrome-devtools-mcp@1.11.0',
];
const CONDA_PACKAGES = ['mcp=1.28.1'];

export const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'mcp-manager-ci');
const npmPrefix = join(cache, 'programs');
const pythonPrefix = join(cache, 'python');

/** The path of `claude`, `codex`, `gemini`, `opencode`, `mcp-remote`, `playwright-mcp` or `chrome-devtools-mcp`. */
export const program = (name) => join(npmPrefix, 'node_modules/.bin', name);

/** A Python that has the official SDK. */
export const python = join(pythonPrefix, 'bin/python');

async function installOnce(prefix, specs, install) {
  const stamp = join(prefix, 'installed.txt');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === specs.join(' ')) return;
  rmSync(prefix, { recursive: true, force: true });
  await install();
  writeFileSync(stamp, specs.join(' '));
}

export async function installPrograms() {
  await Promise.all([
    installOnce(npmPrefix, NPM_PACKAGES, () => {
      mkdirSync(npmPrefix, { recursive: true });
      // These two put their binaries in place with an install script.
      const allowScripts = { '@anthropic-ai/claude-code': true, 'opencode-ai': true };
      writeFileSync(join(npmPrefix, 'package.json'), JSON.stringify({ private: true, allowScripts }));
      return execa('npm', ['install', '--no-audit', '--no-fund', ...NPM_PACKAGES], { cwd: npmPrefix });
    }),
    installOnce(pythonPrefix, CONDA_PACKAGES, () =>
      execa('micromamba', ['create', '-y', '-p', pythonPrefix, '-c', 'conda-forge', ...CONDA_PACKAGES]),
    ),
  ]);
}
