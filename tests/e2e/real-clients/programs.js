// The real clients and servers that these tests run, installed once into a cache.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { cache, installOnce } from '../../support/cache.js';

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

const npmPrefix = join(cache, 'programs');
const pythonPrefix = join(cache, 'python');

/** The path of `claude`, `codex`, `gemini`, `opencode`, `mcp-remote`, `playwright-mcp` or `chrome-devtools-mcp`. */
export const program = (name) => join(npmPrefix, 'node_modules/.bin', name);

/** A Python that has the official SDK. */
export const python = join(pythonPrefix, 'bin/python');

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
