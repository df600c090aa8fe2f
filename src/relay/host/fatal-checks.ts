import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shortHash } from '../../core/hash.ts';
import type { FatalChecks } from '../ports.ts';

/** The kinds of check that a server has died of, as an empty file each, so that no later relay sends them either. */
export function storedFatalChecks(stateDir: string, server: () => unknown): FatalChecks {
  const folder = join(stateDir, 'cache', 'fatal-checks-v1');
  const seen = new Set<string>();
  const fileOf = (method: string): string => join(folder, shortHash([server(), method]));
  return {
    has: (method) => seen.has(method) || existsSync(fileOf(method)),
    add(method) {
      seen.add(method);
      try {
        mkdirSync(folder, { recursive: true, mode: 0o700 });
        writeFileSync(fileOf(method), '', { mode: 0o600 });
      } catch {
        // Without a state folder, only this relay remembers.
      }
    },
  };
}
