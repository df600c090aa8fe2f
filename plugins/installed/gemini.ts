import { stringAt, valueAt } from '../../src/core/json.ts';
import { pathsOf } from '../places.ts';
import { type Plugin, type PluginSearch, pluginAt } from './plugin.ts';

/** Each rule is a folder, with `*` for those below it and `!` for off. The last that fits decides. */
function isOff(rules: unknown, folder: string): boolean {
  const asFolder = (path: string): string => `/${path.replaceAll('\\', '/')}/`.replace(/\/+/g, '/');
  const fitting = [rules ?? []].flat().findLast((rule: unknown) => {
    const [, path = '', below] = /^!?(.*?)(\*)?$/s.exec(stringAt(rule) ?? '') ?? [];
    return below ? asFolder(folder).startsWith(asFolder(path)) : asFolder(folder) === asFolder(path);
  });
  return stringAt(fitting)?.startsWith('!') ?? false;
}

/** Each folder holds an extension, or a record of the folder that it is linked to. */
export function geminiExtensions(search: PluginSearch): Plugin[] {
  const { join, sep } = pathsOf(search);
  const enablement = join(search.folder, 'extension-enablement.json');
  return search.namesIn(search.folder).flatMap((folderName) => {
    const folder = join(search.folder, folderName);
    const install = search.read(join(folder, '.gemini-extension-install.json'));
    const root = (stringAt(install, 'type') === 'link' && stringAt(install, 'source')) || folder;
    const file = join(root, 'gemini-extension.json');
    const name = stringAt(search.read(file), 'name');
    if (name === undefined) return [];
    const rules = valueAt(search.read(enablement), name, 'overrides');
    return pluginAt(name, root, {
      declarations: [{ file, key: ['mcpServers'] }],
      placeholders: { extensionPath: [root], workspacePath: [search.cwd], pathSeparator: [sep], '/': [sep] },
      env: search.variablesIn(join(folder, '.env')),
      off: isOff(rules, search.cwd) ? [{ project: null, reason: enablement }] : [],
    });
  });
}
