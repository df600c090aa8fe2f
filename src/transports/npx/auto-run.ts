import { attempt } from '../../core/attempt.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { cmdCallOf } from '../../packages/program.ts';
import { readValue } from '../../system/windows/registry.ts';

const HIVES = ['HKEY_CURRENT_USER', 'HKEY_LOCAL_MACHINE'] as const;

const isUnset = (hive: (typeof HIVES)[number]): boolean =>
  !readValue('Software\\Microsoft\\Command Processor', 'AutoRun', hive)?.some((byte) => byte !== 0);

/** Without /d, cmd.exe first runs what the registry's AutoRun says. conda and fnm use that to change PATH. */
export function mayAutoRun({ command, args }: StdioLaunch): boolean {
  const call = process.platform === 'win32' ? cmdCallOf([command, ...args]) : undefined;
  return call !== undefined && !call.switches.includes('/d') && !attempt(() => HIVES.every(isUnset));
}
