import { valueAt } from '../../src/core/json.ts';
import { pathsOf } from '../places.ts';
import { asMap, declarationsAt, newestCached, type Plugin, type PluginSearch, pluginAt } from './plugin.ts';

const MANIFEST_FOLDERS = ['.codex-plugin', '.claude-plugin'];

/** The config has a table for each `name@marketplace`. A manifest that names servers replaces `.mcp.json`. */
export function codexPlugins(search: PluginSearch): Plugin[] {
  const { join } = pathsOf(search);
  const tables = search.settings.flatMap(({ value, file }) =>
    Object.entries(asMap(value)).map(([id, table]) => ({ id, table, file })),
  );
  return tables.flatMap(({ id, table, file: config }) => {
    const root = newestCached(search, id);
    if (root === undefined || valueAt(table, 'enabled') === false) return [];
    const file = MANIFEST_FOLDERS.map((folder) => join(root, folder, 'plugin.json')).find(search.exists) ?? '';
    const declared = file === '' ? undefined : valueAt(search.read(file), 'mcpServers');
    const off = Object.entries(asMap(valueAt(table, 'mcp_servers')))
      .filter(([, server]) => valueAt(server, 'enabled') === false)
      .map(([server]) => ({ server, project: null, reason: `plugins."${id}" in ${config}` }));
    const declarations = declarationsAt(search, root, declared, { file, key: ['mcpServers'] });
    const name = id.split('@')[0] ?? id;
    return [pluginAt(name, root, { declarations, readsDefaults: declared === undefined, cwdInRoot: true, off })];
  });
}
