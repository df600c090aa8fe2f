import { resolve } from 'node:path';
import { INSTALLED, SCRIPT_RUNNER, SOURCE_FILE } from '../packages/local-source.ts';
import { specOfCommand } from '../packages/runners.ts';
import { isFile } from '../system/disk.ts';
import type { Context } from './context.ts';
import type { KnownServer } from './load.ts';

/** Whether the server is source code on this machine, whose tools change when its owner edits it. */
export function isLocalScript({ cwd }: Context, { configured, entry, relays: [relay], project }: KnownServer): boolean {
  const { command, args = [] } = configured ?? (entry?.command ? entry : relay) ?? {};
  const spec = command ? specOfCommand([command, ...args]) : undefined;
  if (!command || (spec !== undefined && !SCRIPT_RUNNER.test(spec))) return false;
  const folders = [
    resolve(project ?? cwd, configured?.cwd ?? entry?.cwd ?? '.'),
    ...args.filter((_arg, index) => args[index - 1] === '--directory'),
  ];
  const files = [command, ...args]
    .filter((word) => SOURCE_FILE.test(word))
    .flatMap((word) => folders.map((folder) => resolve(folder, word)));
  return files.some((file) => !INSTALLED.test(file) && isFile(file));
}
