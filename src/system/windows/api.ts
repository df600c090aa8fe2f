// Windows' own functions, called through koffi. Handles and addresses are numbers, and structures are buffers.

import type * as Koffi from 'koffi';
import { UserError } from '../../core/errors.ts';
import { loadKoffi } from '../koffi.ts';
import { windowsFile } from '../run.ts';

type Argument = number | bigint | string | Buffer | null;
type NativeFunction = (...args: Argument[]) => number;

function koffi(): typeof Koffi {
  try {
    // The offsets of fields are those of 64-bit Windows.
    if (process.arch === 'ia32') throw new Error('32-bit Node');
    return loadKoffi();
  } catch (cause) {
    const remedy = 'Install mcp-manager again under a 64-bit Node.js, with its optional dependencies';
    throw new UserError(`Processes cannot be seen, as the package koffi does not load. ${remedy}.`, { cause });
  }
}

/** A function of a system library, bound at its first call. That throws where koffi does not load. */
export function nativeFunction(library: string, prototype: string): NativeFunction {
  let bound: NativeFunction | undefined;
  return (...args) => {
    bound ??= koffi().load(windowsFile(library)).func(prototype) as NativeFunction;
    return bound(...args);
  };
}

/** Wine reads past a system call's arguments, where koffi's stack ends. Spare ones make room, and Windows ignores them. */
export function systemCall(prototype: string): NativeFunction {
  const spare = Array<number>(12).fill(0);
  const call = nativeFunction('ntdll.dll', prototype.replace(/\)$/, `${', size_t'.repeat(spare.length)})`));
  return (...args) => call(...args, ...spare);
}

export const addressOf = (buffer: Buffer): bigint => koffi().address(buffer);

export const closeHandle = nativeFunction('kernel32.dll', 'int CloseHandle(intptr_t)');
const openProcess = nativeFunction('kernel32.dll', 'intptr_t OpenProcess(uint32_t, int, uint32_t)');

export const ACCESS = { terminate: 0x1, readMemory: 0x10, duplicateHandles: 0x40, setQuota: 0x100, query: 0x1000 };

/** Undefined for a process that has ended or is another user's. Its pid cannot pass to another while `use` runs. */
export function withProcess<T>(pid: number, access: number, use: (handle: number) => T): T | undefined {
  const handle = openProcess(access, 0, pid);
  if (!handle) return undefined;
  try {
    return use(handle);
  } finally {
    closeHandle(handle);
  }
}

/** A FILETIME, which counts tenths of a microsecond, in milliseconds. */
export const millisecondsAt = (buffer: Buffer, offset: number): number =>
  Number(buffer.readBigUInt64LE(offset) / 10_000n);
