// VS Code and its forks keep a server's on and off switch in SQLite, for the user and for each workspace.
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { resolvePathRule } from '../../plugins/places.ts';
import { attempt } from '../core/attempt.ts';
import { messageOf } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import { stringAt, tryParseJson } from '../core/json.ts';
import { requireSqlite } from '../store/addon.ts';
import { canonical } from '../system/folders.ts';
import { existingPaths } from '../system/glob.ts';
import type { ClientSettings } from './client-settings.ts';
import type { Sourced } from './precedence.ts';
import { switchOff } from './switches.ts';

const DATABASE = 'state.vscdb';
const LOCK_WAIT_MS = 200;

interface States {
  file: string;
  project: string | null;
  isOn: Map<string, boolean>;
}

function storedValue(file: string, key: string): unknown {
  const database = new (requireSqlite())(file, { readonly: true, timeout: LOCK_WAIT_MS });
  try {
    return tryParseJson(String(database.prepare('SELECT value FROM ItemTable WHERE key = ?').pluck().get(key)));
  } finally {
    database.close();
  }
}

/** The value lists the ids that are off, or pairs of an id and whether it is on. */
function readStates({ client, documents }: ClientSettings, file: string, key: string): States['isOn'] {
  try {
    const items = existsSync(file) ? [storedValue(file, key) ?? []].flat() : [];
    return new Map(items.map((item) => (Array.isArray(item) ? [String(item[0]), item[1]] : [String(item), false])));
  } catch (error) {
    documents.report(file, `Which servers are switched off in ${client.name} is unknown: ${messageOf(error)}`);
    return new Map();
  }
}

/** Undefined for a remote workspace, or one of several folders. */
function folderOf(record: string): string | undefined {
  return attempt(() => canonical(fileURLToPath(JSON.parse(readFileSync(record, 'utf8')).folder)));
}

/** Only the working directory's workspaces are opened: an editor keeps hundreds. */
function workspaceStates(settings: ClientSettings, folder: string, key: string): States[] {
  return existingPaths(join(folder, 'workspaceStorage', '*', 'workspace.json')).flatMap((record) => {
    const project = folderOf(record);
    if (project === undefined || !settings.current.includes(project)) return [];
    const file = join(dirname(record), DATABASE);
    return { file, project, isOn: readStates(settings, file, key) };
  });
}

export function applyEditorState(found: readonly Sourced[], settings: ClientSettings): void {
  const { editorState } = settings.client;
  const main = editorState && resolvePathRule(editorState.folder, settings.machine);
  if (!editorState || main === undefined) return;
  const withIds = found.filter(({ source }) => source.rule.stateId !== undefined);
  for (const [folder, entries] of groupBy(withIds, ({ source }) =>
    source.rule.separate ? dirname(source.path) : main,
  )) {
    const file = join(folder, 'globalStorage', DATABASE);
    // Profiles share their editor's workspaces.
    const workspaces = workspaceStates(settings, folder.startsWith(main) ? main : folder, editorState.workspace);
    const stores = [{ file, project: null, isOn: readStates(settings, file, editorState.global) }, ...workspaces];
    for (const { server, source } of entries) {
      const values = { '<server>': server.name, '<folder>': basename(source.project ?? '') };
      const id = source.rule.stateId?.replace(/<server>|<folder>/g, (name) => stringAt(values, name) ?? name) ?? '';
      const off = stores.filter(({ isOn }) => isOn.get(id) === false);
      if (workspaces.some(({ isOn }) => isOn.get(id) === true)) continue;
      for (const { file: reason, project } of off) switchOff(settings, server, { project, reason });
    }
  }
}
