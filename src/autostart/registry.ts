// Values under HKEY_CURRENT_USER. reg.exe would print them in the console's code page, which loses characters.
import { UserError } from '../core/errors.ts';
import { nativeFunction } from '../system/windows/api.ts';

const advapi = (prototype: string): ReturnType<typeof nativeFunction> => nativeFunction('advapi32.dll', prototype);
const getValue = advapi('int RegGetValueW(intptr_t, str16, str16, uint32_t, void *, void *, void *)');
const setValue = advapi('int RegSetKeyValueW(intptr_t, str16, str16, uint32_t, void *, uint32_t)');
const deleteValue = advapi('int RegDeleteKeyValueW(intptr_t, str16, str16)');

/** 0x80000001, which Windows widens with its sign. */
const CURRENT_USER = -0x7fffffff;
const ANY_TYPE_UNEXPANDED = 0x1000ffff;
const PLAIN_TEXT = 1;
const NOT_FOUND = 2;
const MAX_BYTES = 1 << 16;

export const valuePath = (key: string, name: string): string => `HKEY_CURRENT_USER\\${key}\\${name}`;

function check(status: number, key: string, name: string): void {
  if (status !== 0) throw new UserError(`Windows refuses access to ${valuePath(key, name)} (error ${status}).`);
}

export function readValue(key: string, name: string): Buffer | undefined {
  const [data, size] = [Buffer.alloc(MAX_BYTES), Buffer.alloc(4)];
  size.writeUInt32LE(data.length);
  const status = getValue(CURRENT_USER, key, name, ANY_TYPE_UNEXPANDED, null, data, size);
  if (status === NOT_FOUND) return undefined;
  check(status, key, name);
  return data.subarray(0, size.readUInt32LE());
}

export function writeText(key: string, name: string, text: string): void {
  const data = Buffer.from(`${text}\0`, 'utf16le');
  check(setValue(CURRENT_USER, key, name, PLAIN_TEXT, data, data.length), key, name);
}

export function removeValue(key: string, name: string): void {
  const status = deleteValue(CURRENT_USER, key, name);
  if (status !== NOT_FOUND) check(status, key, name);
}
