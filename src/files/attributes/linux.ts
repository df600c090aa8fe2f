import { type Attributes, createPrivate } from '../../system/replace.ts';
import { extendedAttributes, libcFunction } from './extended.ts';
import { aclNotKept } from './refusal.ts';

const ACL = 'system.posix_acl_access';

/** Without its ACL, the file's group would get the rights of the ACL's mask. */
export function linuxAttributes(): Attributes {
  const extended = extendedAttributes();
  const remove = libcFunction('int removexattr(const char *, const char *)');
  return {
    create: createPrivate,
    copy(staged, original) {
      const names = extended.names(original);
      for (const name of names) if (name !== ACL) extended.copy(name, original, staged);
      // One that it has from its folder would come into force with the original's mode.
      const isKept = names.includes(ACL)
        ? extended.copy(ACL, original, staged)
        : !extended.names(staged).includes(ACL) || remove(staged, ACL) === 0;
      if (!isKept) throw aclNotKept(original);
    },
  };
}
