import { basename, resolve } from 'node:path';
import type { Launch } from '../../core/servers.ts';
import { localSourceOf, MANIFESTS, SOURCE_FILE } from '../../packages/local-source.ts';
import { statOf } from '../../system/disk.ts';
import { canonical, isWithin, withoutTilde } from '../../system/folders.ts';

const RECORD =
  /\.(?:log(?:\.\d+)?|jsonl|ndjson|pid|lock|te?mp|bak|sw[a-p]|pyc|tsbuildinfo|(?:db|sqlite3?)(?:-\w+)?)$|[~#]$/;

/** What one server's `watch` comes to. */
export interface WatchTargets {
  /** Files and folders. They need not exist. */
  roots: string[];
  /** Only code counts in the folders, as the rest of a project is as likely the server's data. */
  onlyCode: boolean;
  /** Folders of which only the top is watched, since all of a user's files are below them. */
  shallow: string[];
  /** What the command runs. While it is missing, a restart could only fail. */
  entry: string | undefined;
}

export const isCode = (file: string): boolean => SOURCE_FILE.test(file) || MANIFESTS.includes(basename(file));

/** Whether a file that was found in a watched folder counts. */
export function counts(file: string, { onlyCode }: WatchTargets): boolean {
  const name = basename(file);
  if (name.startsWith('.')) return name === '.env';
  return onlyCode ? isCode(file) : !RECORD.test(name);
}

export function targetsOf(watch: true | readonly string[], launch: Launch, userHome: string): WatchTargets | undefined {
  if (launch.transport !== 'stdio') return undefined;
  const { file, folder } = localSourceOf(launch, userHome) ?? {};
  const located = (path: string): string => {
    const written = withoutTilde(path, userHome);
    const inWorkingFolder = resolve(launch.cwd, written);
    // A desktop client starts its servers in /, where a relative path means nothing.
    return canonical(folder && !statOf(inWorkingFolder) ? resolve(folder, written) : inWorkingFolder);
  };
  const onlyCode = watch === true;
  const roots = onlyCode ? [folder, file].flatMap((path) => path ?? []) : watch.map(located);
  const shallow = onlyCode ? roots.filter((root) => isWithin(canonical(userHome), root)) : [];
  return roots.length > 0 ? { roots, onlyCode, shallow, entry: file } : undefined;
}
