// What a process was started with. Windows keeps that in the process's own memory, where its user may read it.
import type { Environment } from '../../../core/servers.ts';
import { ACCESS, closeHandle, nativeFunction, systemCall, withProcess } from '../../windows/api.ts';
import { parseEnvironment } from '../proc.ts';

const queryProcess = systemCall('int32_t NtQueryInformationProcess(intptr_t, int, void *, uint32_t, void *)');
const readMemory = nativeFunction('kernel32.dll', 'int ReadProcessMemory(intptr_t, uint64_t, void *, size_t, void *)');
const duplicateHandle = nativeFunction(
  'kernel32.dll',
  'int DuplicateHandle(intptr_t, intptr_t, intptr_t, void *, uint32_t, int, uint32_t)',
);
const fileType = nativeFunction('kernel32.dll', 'uint32_t GetFileType(intptr_t)');

const BASIC_INFORMATION = { kind: 0, size: 48, peb: 0x8 };
const PARAMETERS_IN_PEB = 0x20n;
/** Offsets in RTL_USER_PROCESS_PARAMETERS. */
const FIELD = {
  console: 0x10,
  stdout: 0x28,
  stderr: 0x30,
  cwd: 0x38,
  commandLine: 0x70,
  environment: 0x80,
  environmentSize: 0x3f0,
  end: 0x3f8,
};
const MAX_ENVIRONMENT_BYTES = 1 << 20;
const [THIS_PROCESS, SAME_ACCESS, FILE_TYPE_PIPE] = [-1, 2, 3];

function read(handle: number, address: bigint, length: number): Buffer | undefined {
  const bytes = Buffer.alloc(length);
  return readMemory(handle, address, bytes, length, null) ? bytes : undefined;
}

function withParameters<T>(pid: number, use: (fields: Buffer, handle: number) => T, access = 0): T | undefined {
  return withProcess(pid, ACCESS.query | ACCESS.readMemory | access, (handle) => {
    const basic = Buffer.alloc(BASIC_INFORMATION.size);
    if (queryProcess(handle, BASIC_INFORMATION.kind, basic, basic.length, null) !== 0) return undefined;
    const pointer = read(handle, basic.readBigUInt64LE(BASIC_INFORMATION.peb) + PARAMETERS_IN_PEB, 8);
    const fields = pointer && read(handle, pointer.readBigUInt64LE(), FIELD.end);
    return fields && use(fields, handle);
  });
}

/** A UNICODE_STRING is a length and, eight bytes on, an address. */
function textAt(pid: number, offset: number): string | undefined {
  return withParameters(pid, (fields, handle) =>
    read(handle, fields.readBigUInt64LE(offset + 8), fields.readUInt16LE(offset))?.toString('utf16le'),
  );
}

export const commandLineOf = (pid: number): string => textAt(pid, FIELD.commandLine)?.trim() ?? '';

export const workingDirectoryOf = (pid: number): string | undefined => textAt(pid, FIELD.cwd)?.replace(/(?<!:)\\$/, '');

export function environmentOf(pid: number): Environment | undefined {
  return withParameters(pid, (fields, handle) => {
    const size = Math.min(fields.readUInt32LE(FIELD.environmentSize), MAX_ENVIRONMENT_BYTES);
    const block = read(handle, fields.readBigUInt64LE(FIELD.environment), size)?.toString('utf16le');
    return block === undefined ? undefined : parseEnvironment(block.split('\0\0')[0] ?? '');
  });
}

/** A program with windows has none, nor has one that was started detached. */
export function hasNoConsole(pid: number): boolean {
  return withParameters(pid, (fields) => [0n, -1n].includes(fields.readBigInt64LE(FIELD.console))) ?? false;
}

/** Its stdin is left out, since asking about a pipe waits for any read of it that is under way. */
export function outputPipesOf(pid: number): string[] {
  const isPipe = (owner: number, theirs: bigint): boolean => {
    const ours = Buffer.alloc(8);
    if (theirs <= 0n || !duplicateHandle(owner, theirs, THIS_PROCESS, ours, 0, 0, SAME_ACCESS)) return false;
    const type = fileType(ours.readBigInt64LE());
    closeHandle(ours.readBigInt64LE());
    return type === FILE_TYPE_PIPE;
  };
  const pipes = (fields: Buffer, handle: number): string[] =>
    (['stdout', 'stderr'] as const).filter((name) => isPipe(handle, fields.readBigInt64LE(FIELD[name])));
  return withParameters(pid, pipes, ACCESS.duplicateHandles) ?? [];
}
