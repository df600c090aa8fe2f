import { stringAt, valueAt } from '../../src/core/json.ts';
import { pathsOf } from '../places.ts';
import { asMap, declarationsAt, newestCached, type Plugin, type PluginSearch, pluginAt } from './plugin.ts';

const listAt = (value: unknown, ...path: string[]): unknown[] => [valueAt(value, ...path) ?? []].flat();

/** Where it was installed. A project's settings can switch on only what the user installed for it, or for all. */
function installPath(search: PluginSearch, id: string, project: string | null): string | undefined {
  const registry = search.read(pathsOf(search).join(search.folder, '..', 'installed_plugins.json'));
  const records = listAt(registry, 'plugins', id);
  if (records.length === 0) return project === null ? newestCached(search, id) : undefined;
  const projectOf = (record: unknown): string | undefined => stringAt(record, 'projectPath');
  const own = records.find((record) => project !== null && search.isSameFolder(projectOf(record) ?? '', project));
  return stringAt(own ?? records.find((record) => projectOf(record) === undefined), 'installPath');
}

/** The plugin's row in its marketplace. One in a local marketplace is loaded from there, and not from the cache. */
function listing(search: PluginSearch, id: string): { file: string; index: number; row: unknown; source?: string } {
  const { join, resolve } = pathsOf(search);
  const [name = '', marketplace = ''] = id.split('@');
  const known = valueAt(search.read(join(search.folder, '..', 'known_marketplaces.json')), marketplace);
  const folder = stringAt(known, 'installLocation') ?? join(search.folder, '..', 'marketplaces', marketplace);
  const file = join(folder, '.claude-plugin', 'marketplace.json');
  const rows = listAt(search.read(file), 'plugins');
  const index = rows.findIndex((row) => stringAt(row, 'name') === name);
  const source = stringAt(known, 'source', 'source') === 'directory' ? stringAt(rows[index], 'source') : undefined;
  return { file, index, row: rows[index], source: source && resolve(folder, source) };
}

function load(search: PluginSearch, id: string, more: Pick<Plugin, 'project' | 'off'>): Plugin[] {
  const { join } = pathsOf(search);
  const installed = installPath(search, id, more.project);
  if (installed === undefined) return [];
  const { file: marketplace, index, row, source: root = installed } = listing(search, id);
  const file = join(root, '.claude-plugin', 'plugin.json');
  const manifest = search.read(file);
  // The marketplace's row stands in for a missing manifest.
  const declarations =
    manifest === undefined
      ? declarationsAt(search, root, valueAt(row, 'mcpServers'), {
          file: marketplace,
          key: ['plugins', String(index), 'mcpServers'],
        })
      : declarationsAt(search, root, valueAt(manifest, 'mcpServers'), { file, key: ['mcpServers'] });
  const data = join(search.folder, '..', 'data', id.replace(/[^\w-]/g, '-'));
  const env = { CLAUDE_PLUGIN_ROOT: root, CLAUDE_PLUGIN_DATA: data };
  const name = stringAt(manifest, 'name') ?? id.split('@')[0] ?? id;
  return [pluginAt(name, root, { ...more, env, declarations, readsDefaults: true })];
}

/** The settings map `name@marketplace` to a switch, and a project's setting overrides the user's. */
export function claudeCodePlugins(search: PluginSearch): Plugin[] {
  const states = search.settings.flatMap(({ value, file, project }) =>
    Object.entries(asMap(value)).map(([id, on]) => ({ id, on: on === true, file, project })),
  );
  return [...new Set(states.map(({ id }) => id))].flatMap((id) => {
    const byProject = new Map(states.filter((state) => state.id === id).map((state) => [state.project, state]));
    const last = [...byProject.values()];
    if (!byProject.get(null)?.on)
      return last.flatMap(({ on, project }) => (on ? load(search, id, { project, off: [] }) : []));
    const off = last.flatMap(({ on, file, project }) => (on ? [] : [{ project, reason: `enabledPlugins in ${file}` }]));
    return load(search, id, { project: null, off });
  });
}
