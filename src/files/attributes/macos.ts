// Apple's `copyfile`, and so `cp -p`, would swap the original's inherited entries for those that the folder gives today.
import { closeSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { loadKoffi } from '../../system/koffi.ts';
import { type Attributes, createPrivate } from '../../system/replace.ts';
import { extendedAttributes, libcFunction } from './extended.ts';
import { aclNotKept } from './refusal.ts';

const ACL_TYPE_EXTENDED = 0x100;
const EACCES = 13;

/** The address of an `acl_t`, or 0. */
type Acl = number | bigint;

export function macAttributes(): Attributes {
  const extended = extendedAttributes();
  const read = libcFunction<(file: string, type: number) => Acl>('uintptr_t acl_get_file(const char *, int)');
  const write = libcFunction<(file: string, type: number, acl: Acl) => number>(
    'int acl_set_file(const char *, int, uintptr_t)',
  );
  const empty = libcFunction<(entries: number) => Acl>('uintptr_t acl_init(int)');
  const free = libcFunction<(acl: Acl) => number>('int acl_free(uintptr_t)');
  const sizeOf = libcFunction<(acl: Acl) => number>('intptr_t acl_size(uintptr_t)');
  const spell = libcFunction<(into: Buffer, acl: Acl, size: number) => number>(
    'intptr_t acl_copy_ext(void *, uintptr_t, intptr_t)',
  );
  const aclOf = (file: string): string | undefined => {
    const acl = read(file, ACL_TYPE_EXTENDED);
    if (!acl && loadKoffi().errno() === EACCES) throw aclNotKept(file);
    if (!acl) return undefined;
    const bytes = Buffer.alloc(sizeOf(acl));
    spell(bytes, acl, bytes.length);
    free(acl);
    return bytes.toString('hex');
  };
  const give = (file: string, acl: Acl): boolean => {
    const status = write(file, ACL_TYPE_EXTENDED, acl);
    free(acl);
    return status === 0;
  };
  return {
    create(staged, original) {
      const wanted = aclOf(original);
      const descriptor = createPrivate(staged);
      const inherited = aclOf(staged);
      if (inherited === undefined || inherited === wanted) return descriptor;
      // An inherited entry counts whatever the mode is, so the file is made anew where there is none to inherit.
      closeSync(descriptor);
      const folder = mkdtempSync(`${staged}-`);
      try {
        if (!give(folder, empty(0))) throw aclNotKept(original);
        const own = createPrivate(join(folder, 'new'));
        renameSync(join(folder, 'new'), staged);
        return own;
      } finally {
        rmSync(folder, { recursive: true, force: true });
      }
    },
    copy(staged, original) {
      // First, as the ACL may forbid writing them.
      for (const name of extended.names(original)) extended.copy(name, original, staged);
      const acl = aclOf(original) !== aclOf(staged) && read(original, ACL_TYPE_EXTENDED);
      if (acl && !give(staged, acl)) throw aclNotKept(original);
      return () => void give(staged, empty(0));
    },
  };
}
