import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { mockApi } from '../inspect/mocks.js';
import { startRegistry } from '../support/registry.js';

export const KEY = 'good-Zq81Pw0fK3jR7vT2';
export const NAME = 'io.github.acme/notes';
const SERVER = readFileSync(new URL('server.cjs', import.meta.url), 'utf8');

export const NOTES = {
  name: NAME,
  description: 'Keeps notes.',
  version: '1.0.0',
  packages: [
    {
      registryType: 'npm',
      identifier: 'acme-notes-mcp',
      version: '1.0.0',
      transport: { type: 'stdio' },
      packageArguments: [
        { type: 'positional', value: 'serve' },
        { type: 'named', name: '--mode', default: 'read', choices: ['read', 'write'] },
        { type: 'named', name: '--port', format: 'number' },
      ],
      environmentVariables: [
        { name: 'NOTES_KEY', description: 'From your account page.', isRequired: true, isSecret: true },
        { name: 'NOTES_REGION', default: 'eu' },
      ],
    },
  ],
};

/** Gives a scratch user two clients, an MCP registry with `servers`, and an npm registry with the notes server. */
export async function withRegistries(box, servers = [NOTES], manifest = {}) {
  const npm = await startRegistry();
  onTestFinished(() => npm.close());
  const release = (version, code = SERVER) =>
    npm.publish({ name: 'acme-notes-mcp', version, bin: 'main.js', ...manifest }, { 'main.js': code });
  release('1.0.0');
  const mcp = await mockApi(({ pathname, searchParams }) => {
    const [, name, version] = /servers\/(.+)\/versions\/(.+)/.exec(decodeURIComponent(pathname)) ?? [];
    const found = servers.filter((server) => server.name.includes(searchParams.get('search')));
    if (!name) return { body: { servers: found.map((server) => ({ server })) } };
    const server = servers.findLast((one) => one.name === name && [one.version, 'latest'].includes(version));
    return server && { body: { server } };
  });
  const quiet = { npm_config_audit: 'false', npm_config_update_notifier: 'false' };
  Object.assign(box.env, { npm_config_registry: npm.url, MCP_REGISTRY_URL: mcp.url, ...quiet });
  box.write('.cursor/mcp.json', { mcpServers: {} });
  box.write('.codex/config.toml', '# Mine.\nmodel = "a"\n');
  const read = (path) => readFileSync(join(box.userHome, path), 'utf8');
  return {
    ...box,
    npm,
    release,
    read,
    hasRun: () => existsSync(join(box.userHome, 'ran')),
    /** The text of every file that is ours or a client's, by its path. */
    files() {
      const found = ['.mcp-manager', '.cursor', '.codex'].flatMap((folder) =>
        readdirSync(join(box.userHome, folder), { recursive: true, withFileTypes: true }),
      );
      const paths = found.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
      return Object.fromEntries(paths.map((path) => [path.slice(box.userHome.length + 1), readFileSync(path, 'utf8')]));
    },
  };
}
