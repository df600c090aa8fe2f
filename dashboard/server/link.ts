import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { html } from 'hono/html';
import { ensureToken } from '../../src/config/token.ts';
import { UserError } from '../../src/core/errors.ts';
import { openInBrowser } from '../../src/system/browser.ts';
import { knowsToken } from '../shared/proof.ts';
import type { DashboardHost } from './host.ts';

const AFTER_UPGRADE = 'If a manager from before an upgrade holds it, restart the client that started that one.';

/**
 * Prints the link that unlocks the dashboard of an opened host, and returns it.
 * Rejects with a UserError where the dashboard is off, or the port's holder does not know the token.
 */
export async function printLink(host: DashboardHost): Promise<string> {
  const { port, context } = host;
  if (port === 0) throw new UserError('The dashboard is off, as dashboardPort is 0. Set a port, or give --port.');
  const token = ensureToken(context.stateDir, 'dashboard');
  const address = `http://127.0.0.1:${port}/`;
  // The holder may leave, and this host take over, while we ask.
  const isOurs = host.isServing || (await knowsToken(address, token).catch(() => false)) || host.isServing;
  if (!isOurs) {
    throw new UserError(
      `Port ${port} is not served by an mcp-manager that uses ${context.stateDir}, and we cannot take it. Choose another with --port or dashboardPort. ${AFTER_UPGRADE}`,
    );
  }
  const link = `${address}#token=${encodeURIComponent(token)}`;
  process.stdout.write(`Dashboard: ${link}\n`);
  return link;
}

/** Other users can read a browser's command line, so it gets a private file that leads on to the link. */
export async function openPrivately(link: string, stateDir: string): Promise<void> {
  const file = join(stateDir, 'unlock.html');
  const page = await html`<!doctype html><meta http-equiv="refresh" content="0;url=${link}"><title>mcp-manager</title>`;
  writeFileSync(file, String(page), { mode: 0o600 });
  await openInBrowser(pathToFileURL(file));
}
