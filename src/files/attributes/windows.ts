import { closeSync, constants, openSync } from 'node:fs';
import { toNamespacedPath } from 'node:path';
import { codeOf } from '../../core/errors.ts';
import type { Attributes } from '../../system/replace.ts';
import { nativeFunction } from '../../system/windows/api.ts';
import { aclNotKept } from './refusal.ts';

// Unlike their successors, these two take a descriptor as it is, and mix in nothing from the folder.
const getSecurity = nativeFunction('advapi32.dll', 'int GetFileSecurityW(str16, uint32_t, void *, uint32_t, void *)');
const setSecurity = nativeFunction('advapi32.dll', 'int SetFileSecurityW(str16, uint32_t, void *)');
const lastError = nativeFunction('kernel32.dll', 'uint32_t GetLastError()');

const PART = { owner: 0x1, group: 0x2, acl: 0x4 };
/** Offsets in a self-relative SECURITY_DESCRIPTOR, and bits of its control word. */
const FIELD = { control: 2, acl: 16 };
const CONTROL = { keepInherited: 0x100, inherited: 0x400, protected: 0x1000 };
/** An ACL has at most 64 KiB. */
const MAX_BYTES = 1 << 17;
/** ERROR_INVALID_FUNCTION and ERROR_NOT_SUPPORTED, from a drive that has no ACLs of its own. */
const NO_ACLS = [1, 50];
/** libuv's flag for a handle beside which nobody can open the file to read it. */
const UV_FS_O_EXLOCK = 0x10000000;

function descriptorOf(file: string, part: number): Buffer | undefined {
  const descriptor = Buffer.alloc(MAX_BYTES);
  return getSecurity(toNamespacedPath(file), part, descriptor, MAX_BYTES, Buffer.alloc(4)) ? descriptor : undefined;
}

function give(file: string, part: number, descriptor: Buffer): boolean {
  const control = descriptor.readUInt16LE(FIELD.control);
  // Windows clears the mark of inheritance unless it is asked for.
  if (control & CONTROL.inherited) descriptor.writeUInt16LE(control | CONTROL.keepInherited, FIELD.control);
  return setSecurity(toNamespacedPath(file), part, descriptor) !== 0;
}

function aclIn(descriptor: Buffer): string {
  const at = descriptor.readUInt32LE(FIELD.acl);
  const entries = at === 0 ? '' : descriptor.toString('hex', at, at + descriptor.readUInt16LE(at + 2));
  return `${descriptor.readUInt16LE(FIELD.control) & CONTROL.protected} ${entries}`;
}

/** Node's `access` ignores ACLs here, and a copy that we may not write could not be cleared away. */
function checkAclAllowsWriting(file: string): void {
  try {
    closeSync(openSync(file, 'r+'));
  } catch (error) {
    if (codeOf(error) === 'EPERM') throw error;
  }
}

export const windowsAttributes: Attributes = {
  create(staged, original) {
    checkAclAllowsWriting(original);
    return openSync(staged, constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL | UV_FS_O_EXLOCK);
  },
  copy(staged, original) {
    const inherited = descriptorOf(staged, PART.acl);
    if (!inherited) return undefined;
    // Giving a file away takes a privilege, and an owner who stays ourselves is no stranger.
    for (const part of [PART.owner, PART.group]) {
      const holder = descriptorOf(original, part);
      if (holder) give(staged, part, holder);
    }
    const wanted = descriptorOf(original, PART.acl);
    // Most files have just what their folder gives, and a network share may not let us set even that.
    if (wanted && aclIn(wanted) === aclIn(inherited)) return undefined;
    // Binding a function would overwrite the error.
    lastError();
    if (!wanted || (!give(staged, PART.acl, wanted) && !NO_ACLS.includes(lastError()))) throw aclNotKept(original);
    return () => void give(staged, PART.acl, inherited);
  },
};
