import { existsSync } from 'node:fs';
import { dialectOf, type Section } from '../../plugins/descriptor.ts';
import { claudeCodePlugins } from '../../plugins/installed/claude-code.ts';
import { claudeDesktopExtensions } from '../../plugins/installed/claude-desktop.ts';
import { codexPlugins } from '../../plugins/installed/codex.ts';
import { geminiExtensions } from '../../plugins/installed/gemini.ts';
import type { Declaration, Plugin } from '../../plugins/installed/plugin.ts';
import { resolvePathRule } from '../../plugins/places.ts';
import { canonical } from '../system/folders.ts';
import { namesIn } from '../system/glob.ts';
import type { ClientSettings } from './client-settings.ts';
import { type ClientFile, filesInScope } from './files.ts';

const LAYOUTS = {
  'claude-code': claudeCodePlugins,
  codex: codexPlugins,
  gemini: geminiExtensions,
  'claude-desktop': claudeDesktopExtensions,
};

function sectionsOf({ key, single }: Declaration): Section[] {
  if (key) return [{ key, layout: single ? 'entry' : 'map', mixed: false }];
  return [
    { key: [], layout: 'map', mixed: true },
    { key: ['mcpServers'], layout: 'map', mixed: false },
  ];
}

function filesOf({ machine, client }: ClientSettings, plugin: Plugin): ClientFile[] {
  // The descriptor's first file of this scope says how all of a plugin's files are written.
  const rule = client.files.find(({ scope }) => scope === 'plugin');
  if (!rule) return [];
  const defaults = plugin.readsDefaults ? filesInScope(machine, client, 'plugin', plugin.root) : [];
  const declared = plugin.declarations
    .filter(({ file }) => existsSync(file) && !defaults.some(({ path }) => path === file))
    .map((declaration) => ({
      client,
      rule,
      scope: rule.scope,
      path: declaration.file,
      dialect: { ...dialectOf(client, rule), sections: sectionsOf(declaration) },
      overrides: declaration.single?.overrides,
    }));
  return [...defaults, ...declared].map((file) => ({ ...file, plugin, project: plugin.project }));
}

/** The files in which a client's installed plugins or extensions declare servers. */
export function pluginFiles(settings: ClientSettings): ClientFile[] {
  const { machine, client, documents } = settings;
  const folder = client.plugins && resolvePathRule(client.plugins.cache, machine);
  if (!client.plugins || folder === undefined) return [];
  const { layout, enabled, overlay } = client.plugins;
  const plugins = LAYOUTS[layout]({
    ...machine,
    folder,
    overlay: overlay && resolvePathRule(overlay, machine),
    settings: enabled ? settings.values(enabled) : [],
    read: (file) => documents.read(file, 'json'),
    variablesIn: (file) => documents.variables(file),
    namesIn,
    exists: existsSync,
    isSameFolder: (a, b) => canonical(a) === canonical(b),
  });
  return plugins.flatMap((plugin) => filesOf(settings, plugin));
}
