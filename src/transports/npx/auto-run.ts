import { attempt } from '../../core/attempt.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { cmdCallOf } from '../../packages/program.ts';
import { nativeFunction } from '../../system/windows/api.ts';

const readValue = nativeFunction(
  'advapi32.dll',
  'int32_t RegGetValueW(intptr_t, str16, str16, uint32_t, void *, void *, void *)',
);

/** HKEY_CURRENT_USER and HKEY_LOCAL_MACHINE. */
const HIVES = [0x80000001 | 0, 0x80000002 | 0];
const [ANY_TYPE, NOT_FOUND] = [0xffff, 2];
/** Windows may count an empty text's closing NUL twice. */
const EMPTY_BYTES = 4;

function isUnset(hive: number): boolean {
  const size = Buffer.alloc(4);
  const status = readValue(hive, 'Software\\Microsoft\\Command Processor', 'AutoRun', ANY_TYPE, null, null, size);
  return status === NOT_FOUND || (status === 0 && size.readUInt32LE() <= EMPTY_BYTES);
}

/** Without /d, cmd.exe first runs what the registry's AutoRun says. conda and fnm use that to change PATH. */
export function mayAutoRun({ command, args }: StdioLaunch): boolean {
  const call = process.platform === 'win32' ? cmdCallOf([command, ...args]) : undefined;
  return call !== undefined && !call.switches.includes('/d') && !attempt(() => HIVES.every(isUnset));
}
