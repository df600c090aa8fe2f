import type { InventoryEntry } from '../core/settings.ts';
import { commandLine, oneLine } from '../core/text.ts';

/** All that decides what runs, since a variable or a folder can change that as much as the command. Unredacted. */
export function launchText({ command = '', args = [], env, envFile, cwd, url, headers }: InventoryEntry): string {
  const settings = Object.entries({ ...env, ...headers, ...(envFile && { envFile }) }).map(
    ([key, value]) => `${key}=${value}`,
  );
  const extras = [...(cwd ? [`in ${cwd}`] : []), ...(settings.length > 0 ? [`with ${commandLine(settings)}`] : [])];
  return oneLine([url ?? commandLine([command, ...args]), ...extras].join(' '));
}
