import { mapValues, stringAt, valueAt } from '../../src/core/json.ts';
import { pathsOf } from '../places.ts';
import { asMap, type Plugin, type PluginSearch, pluginAt } from './plugin.ts';

/** Only the app can read such a setting. */
const ENCRYPTED = '__encrypted__';

function userConfig(manifest: unknown, settings: unknown, folders: Record<string, string>): Plugin['placeholders'] {
  const asText = (value: unknown): string =>
    String(value).replace(/\$\{([^{}]+)\}/g, (whole, name: string) => stringAt(folders, name) ?? whole);
  const options = Object.entries(asMap(valueAt(manifest, 'user_config')));
  return Object.fromEntries(
    options.map(([key, option]): [string, string[] | null] => {
      const value = valueAt(settings, 'userConfig', key) ?? valueAt(option, 'default');
      const texts = [value ?? []].flat().map(asText);
      const isKnown = value !== undefined && !texts.some((text) => text.startsWith(ENCRYPTED));
      return [`user_config.${key}`, isKnown ? texts : null];
    }),
  );
}

/** Each folder holds an unpacked bundle with one server. Its settings are in a folder beside them all. */
export function claudeDesktopExtensions(search: PluginSearch): Plugin[] {
  const { dirname, join, sep } = pathsOf(search);
  const { userHome, platform } = search;
  const layers = [search.overlay ?? [], search.folder].flat();
  // Windows lays a package's files over the usual ones one by one, so a bundle and its settings may lie apart.
  const topmost = (pathIn: (layer: string) => string): string =>
    layers.map(pathIn).find((path) => search.exists(path)) ?? pathIn(search.folder);
  return [...new Set(layers.flatMap((layer) => search.namesIn(layer)))].flatMap((id) => {
    const file = topmost((layer) => join(layer, id, 'manifest.json'));
    const settingsFile = topmost((layer) => join(`${layer} Settings`, `${id}.json`));
    const root = dirname(file);
    const manifest = search.read(file);
    const name = stringAt(manifest, 'display_name') ?? stringAt(manifest, 'name');
    if (name === undefined) return [];
    const settings = search.read(settingsFile);
    const key = ['server', 'mcp_config'];
    const folders = {
      __dirname: root,
      HOME: userHome,
      DESKTOP: join(userHome, 'Desktop'),
      DOCUMENTS: join(userHome, 'Documents'),
      DOWNLOADS: join(userHome, 'Downloads'),
      pathSeparator: sep,
      '/': sep,
    };
    return pluginAt(name, root, {
      declarations: [{ file, key, single: { overrides: valueAt(manifest, ...key, 'platform_overrides', platform) } }],
      placeholders: { ...mapValues(folders, (path) => [path]), ...userConfig(manifest, settings, folders) },
      ownNode: true,
      off: valueAt(settings, 'isEnabled') === false ? [{ project: null, reason: settingsFile }] : [],
    });
  });
}
