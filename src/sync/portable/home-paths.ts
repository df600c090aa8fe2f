// The user's home folder in a document that is meant for another machine.

import { mapStrings, mapValues } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { isLaunchField } from '../../inventory/entries.ts';
import { canonical } from '../../system/folders.ts';

/** Unlike `~`, it may stand inside a word, and is never a server's own syntax. */
const HOME = '${userHome}';

/** The home as a whole path or the start of one, with the rest of that path. */
function homePattern({ userHome, platform }: Machine): RegExp | undefined {
  const homes = [...new Set([userHome, canonical(userHome)])]
    .map((home) => home.replace(/[\\/]+$/, ''))
    .filter(Boolean);
  if (homes.length === 0) return undefined;
  const isWindows = platform === 'win32';
  const escaped = (part: string): string => part.replace(/[^\w]/g, (char) => (char < '\x80' ? `\\${char}` : char));
  const spellings = homes.map((home) => (isWindows ? home.split(/[\\/]/).map(escaped).join('[\\\\/]') : escaped(home)));
  const rest = isWindows ? '((?:[\\\\/][^;,"]*)?)' : '()';
  const pattern = `(?<=^|[\\s=:;,"']|^-\\w|:///?)(?:${spellings.join('|')})(?=$|[\\\\/\\s:;,"'])${rest}`;
  return new RegExp(pattern, isWindows ? 'gi' : 'g');
}

/** Windows takes forward slashes too, and no other system takes its own. */
export function withoutHome<T>(machine: Machine, data: T, mark = HOME): T {
  const pattern = homePattern(machine);
  const replace = (text: string): string =>
    pattern ? text.replace(pattern, (_whole, rest: string) => mark + rest.replaceAll('\\', '/')) : text;
  return mapStrings(data, replace);
}

/** `projects`, `byProject` and `watch` understand `~`, and keep it. */
export function entryWithoutHome(machine: Machine, entry: InventoryEntry): InventoryEntry {
  const keyed = (['byProject', 'ownToolsIn', 'ownOptionsIn'] as const).flatMap((field) => {
    const folders = entry[field];
    return folders ? [[field, Object.fromEntries(withoutHome(machine, Object.entries(folders), '~'))] as const] : [];
  });
  return mapValues({ ...entry, ...Object.fromEntries(keyed) }, (value, field) =>
    withoutHome(machine, value, isLaunchField(field) ? HOME : '~'),
  );
}

export const withHome = <T>({ userHome }: Machine, data: T): T =>
  mapStrings(data, (text) => text.replaceAll(HOME, () => userHome));
