import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import type { Environment } from '../core/servers.ts';
import { installedProgram } from './search-path.ts';

/** An opener that finds no browser ends at once. One that has started a browser may run as long as that does. */
const OPENER_WAIT_MS = 2000;

/** On Windows and under WSL the address goes into a PowerShell string, which would run what follows `$` or a backtick. */
export function inertAddress({ href }: URL): string {
  return href.replaceAll('$', '%24').replaceAll('`', '%60');
}

/** Opens an address in the user's browser, or in `program`. Callers print it too, so a machine without one loses nothing. */
export async function openInBrowser(address: URL, program?: string): Promise<void> {
  const { default: open } = await import('open');
  const browser = await open(inertAddress(address), program ? { app: { name: program } } : {}).catch(() => undefined);
  browser?.on('error', () => {});
}

async function startOpener(file: string, env: Environment): Promise<ChildProcess | undefined> {
  const address = pathToFileURL(file);
  // Under WSL the browser is Windows' own, which finds Linux's files on a share.
  if (env.WSL_DISTRO_NAME) address.href = `file://wsl.localhost/${env.WSL_DISTRO_NAME}${address.pathname}`;
  else if (process.platform === 'linux') {
    // `open` would run the same program, but cannot give it an environment.
    const opener = installedProgram('xdg-open', env);
    return opener ? spawn(opener, [address.href], { env, detached: true, stdio: 'ignore' }) : undefined;
  }
  return (await import('open')).default(inertAddress(address));
}

/** Opens a file in the user's browser, with the environment of `findDesktop`. False where that is known to have failed. */
export async function openOnDesktop(file: string, env: Environment): Promise<boolean> {
  try {
    const opener = await startOpener(file, env);
    if (!opener) return false;
    opener.unref();
    const [code] = await Promise.race([once(opener, 'exit'), sleep(OPENER_WAIT_MS, [0])]);
    return code === 0;
  } catch {
    return false;
  }
}
