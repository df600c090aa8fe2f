import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../core/servers.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Gives `work` an empty private folder, and removes it afterwards, on Ctrl-C too. */
export async function inTemporaryFolder<T>(env: Environment, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = realpathSync(mkdtempSync(join(env.TMPDIR || tmpdir(), 'mcp-manager-inspect-')));
  const remove = (): void => {
    for (const signal of SIGNALS) process.off(signal, interrupted);
    process.off('exit', remove);
    try {
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    } catch {
      // The package may have made something that cannot be removed. That must not cost the user the result.
    }
  };
  const interrupted = (signal: NodeJS.Signals): void => {
    remove();
    // Listening took away the signal's usual effect.
    process.kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.on(signal, interrupted);
  process.on('exit', remove);
  try {
    return await work(folder);
  } finally {
    remove();
  }
}
