import type { PluginContext } from '../../src/core/client-entries.ts';
import { isObject, type JsonObject, stringAt } from '../../src/core/json.ts';
import type { Machine } from '../../src/core/machine.ts';
import { pathsOf } from '../places.ts';

/** What a layout may look at. It does no I/O of its own. */
export interface PluginSearch extends Pick<Machine, 'userHome' | 'cwd' | 'platform'> {
  /** The descriptor's `plugins.cache`. */
  folder: string;
  /** The descriptor's `plugins.overlay`. */
  overlay: string | undefined;
  /** The values of the descriptor's `plugins.enabled`, weakest first. */
  settings: { value: unknown; file: string; project: string | null }[];
  /** A JSON file's content, or undefined. */
  read(file: string): unknown;
  /** The variables of a `.env` file. */
  variablesIn(file: string): Record<string, string>;
  namesIn(folder: string): string[];
  exists(path: string): boolean;
  isSameFolder(a: string, b: string): boolean;
}

/** Where a plugin keeps servers. Without `key`, the file is a map of them, bare or under `mcpServers`. */
export interface Declaration {
  file: string;
  key?: string[];
  /** The key holds one entry, and this is what applies over it on this platform. */
  single?: { overrides: unknown };
}

/** A setting that switches a plugin off, or only one of its servers. */
interface PluginSwitch {
  reason: string;
  project: string | null;
  server?: string;
}

/** An installed plugin or extension of a client. */
export interface Plugin extends PluginContext {
  /** The only project in which it is on, or null. */
  project: string | null;
  declarations: Declaration[];
  /** The descriptor's own files of the plugin scope count too. */
  readsDefaults: boolean;
  off: PluginSwitch[];
}

export function pluginAt(name: string, root: string, more: Partial<Plugin>): Plugin {
  const context = { name, root, placeholders: {}, env: {}, cwdInRoot: false, ownNode: false };
  return { ...context, project: null, declarations: [], readsDefaults: false, off: [], ...more };
}

export const asMap = (value: unknown): JsonObject => (isObject(value) ? value : {});

/** A manifest's `mcpServers` is a map of servers, the path of a file of them, or a list of either. */
export function declarationsAt(
  search: PluginSearch,
  root: string,
  value: unknown,
  { file, key }: Required<Omit<Declaration, 'single'>>,
): Declaration[] {
  if (isObject(value)) return [{ file, key }];
  if (Array.isArray(value))
    return value.flatMap((item, index) => declarationsAt(search, root, item, { file, key: [...key, String(index)] }));
  // Any other path is a packed bundle.
  const path = stringAt(value);
  return path?.endsWith('.json') ? [{ file: pathsOf(search).resolve(root, path) }] : [];
}

/** The newest version of `name@marketplace` in a cache laid out as `<marketplace>/<name>/<version>`. */
export function newestCached(search: PluginSearch, id: string): string | undefined {
  const { join } = pathsOf(search);
  const [name = '', marketplace = ''] = id.split('@');
  const folder = join(search.folder, marketplace, name);
  const versions = search.namesIn(folder).map((version) => join(folder, version));
  return versions.findLast((version) => !search.exists(join(version, '.orphaned_at')));
}
