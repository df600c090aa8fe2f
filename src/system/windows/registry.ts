// Values of the registry, by default the user's. reg.exe would print them in the console's code page, which loses characters.
import { UserError } from '../../core/errors.ts';
import { nativeFunction } from './api.ts';

const advapi = (prototype: string): ReturnType<typeof nativeFunction> => nativeFunction('advapi32.dll', prototype);
const getValue = advapi('int RegGetValueW(intptr_t, str16, str16, uint32_t, void *, void *, void *)');
const setValue = advapi('int RegSetKeyValueW(intptr_t, str16, str16, uint32_t, void *, uint32_t)');
const deleteValue = advapi('int RegDeleteKeyValueW(intptr_t, str16, str16)');

/** Windows widens these with their sign. */
const HIVES = { HKEY_CURRENT_USER: 0x80000001 | 0, HKEY_LOCAL_MACHINE: 0x80000002 | 0 };
type Hive = keyof typeof HIVES;
const USER = 'HKEY_CURRENT_USER';
const ANY_TYPE_UNEXPANDED = 0x1000ffff;
const PLAIN_TEXT = 1;
const NOT_FOUND = 2;
const MAX_BYTES = 1 << 16;

export const valuePath = (key: string, name: string, hive: Hive = USER): string => `${hive}\\${key}\\${name}`;

function check(status: number, key: string, name: string, hive?: Hive): void {
  if (status !== 0) throw new UserError(`Windows refuses access to ${valuePath(key, name, hive)} (error ${status}).`);
}

export function readValue(key: string, name: string, hive: Hive = USER): Buffer | undefined {
  const [data, size] = [Buffer.alloc(MAX_BYTES), Buffer.alloc(4)];
  size.writeUInt32LE(data.length);
  const status = getValue(HIVES[hive], key, name, ANY_TYPE_UNEXPANDED, null, data, size);
  if (status === NOT_FOUND) return undefined;
  check(status, key, name, hive);
  return data.subarray(0, size.readUInt32LE());
}

export function writeText(key: string, name: string, text: string): void {
  const data = Buffer.from(`${text}\0`, 'utf16le');
  check(setValue(HIVES[USER], key, name, PLAIN_TEXT, data, data.length), key, name);
}

export function removeValue(key: string, name: string): void {
  const status = deleteValue(HIVES[USER], key, name);
  if (status !== NOT_FOUND) check(status, key, name);
}
