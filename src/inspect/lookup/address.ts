import { LookupFailure } from './metadata.ts';

/** `path` under an API's base URL, which may itself have a path. `setting` is where the base came from. */
export function addressOf(base: string, path: string, setting: string): URL {
  if (!/^https?:\/\//i.test(base) || !URL.canParse(base)) {
    throw new LookupFailure('invalid', `${setting} must be an http:// or https:// URL.`);
  }
  const { origin, pathname } = new URL(base);
  return new URL(`${origin}${pathname.replace(/\/$/, '')}/${path}`);
}
