import { type RunCommand, runQuietly } from '../run.ts';
import { linuxReader } from './linux.ts';
import { macReader } from './macos.ts';
import type { ProcessReader } from './row.ts';
import { windowsReader } from './windows/reader.ts';

export function processReader(platform: NodeJS.Platform, run: RunCommand = runQuietly): ProcessReader {
  if (platform === 'linux') return linuxReader;
  return platform === 'win32' ? windowsReader : macReader(run);
}
