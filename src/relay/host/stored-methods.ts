import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shortHash } from '../../core/hash.ts';

export const FATAL_CHECKS = 'fatal-checks-v1';

/** Methods that were noted of a server, such as the checks that it has died of, as an empty file each for later processes. */
export function storedMethods(stateDir: string, kind: string, server: () => unknown) {
  const folder = join(stateDir, 'cache', kind);
  const seen = new Set<string>();
  const fileOf = (method: string): string => join(folder, shortHash([server(), method]));
  return {
    has: (method: string): boolean => seen.has(method) || existsSync(fileOf(method)),
    add(method: string): void {
      seen.add(method);
      try {
        mkdirSync(folder, { recursive: true, mode: 0o700 });
        writeFileSync(fileOf(method), '', { mode: 0o600 });
      } catch {
        // Without a state folder, only this process remembers.
      }
    },
  };
}
