import { UserError } from '../../core/errors.ts';

export const aclNotKept = (file: string): UserError =>
  new UserError(`${file} has an ACL that its replacement could not be given, so it was left alone.`);
