import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { cache, installOnce } from '../../tests/support/cache.js';

const THOUGHT = { thought: 'Begin.', thoughtNumber: 1, totalThoughts: 1, nextThoughtNeeded: false };

/** Each with a first call, and a part of the server's own answer to it. */
export const REAL_SERVERS = {
  filesystem: {
    spec: '@modelcontextprotocol/server-filesystem@2026.8.31',
    args: (projects) => [projects],
    call: () => ({ name: 'list_allowed_directories', arguments: {} }),
    answer: 'Allowed directories',
  },
  memory: {
    spec: '@modelcontextprotocol/server-memory@2026.8.31',
    call: () => ({ name: 'read_graph', arguments: {} }),
    answer: 'entities',
  },
  'sequential-thinking': {
    spec: '@modelcontextprotocol/server-sequential-thinking@2026.8.31',
    call: () => ({ name: 'sequentialthinking', arguments: THOUGHT }),
    answer: 'thoughtHistoryLength',
  },
  everything: {
    spec: '@modelcontextprotocol/server-everything@2026.8.31',
    call: () => ({ name: 'echo', arguments: { message: 'hello' } }),
    answer: 'Echo: hello',
  },
  playwright: {
    spec: '@playwright/mcp@0.0.83',
    // Any call opens a browser where there is one, which would be most of what is measured.
    args: () => ['--executable-path', '/no-browser'],
    call: () => ({ name: 'browser_close', arguments: {} }),
    answer: '/no-browser',
  },
  eslint: {
    spec: '@eslint/mcp@0.3.13',
    call: (project) => ({ name: 'lint-files', arguments: { filePaths: [join(project, 'index.js')] } }),
    answer: 'errorCount',
  },
};

export const packageOf = ({ spec }) => spec.slice(0, spec.lastIndexOf('@'));

/** The project in which they are all installed. They are downloaded once, into a cache. */
export async function installRealServers() {
  const folder = join(cache, 'bench-servers');
  const specs = Object.values(REAL_SERVERS).map(({ spec }) => spec);
  await installOnce(folder, specs, () => {
    mkdirSync(folder, { recursive: true });
    return execa('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', ...specs]);
  });
  return folder;
}
