import { join } from 'node:path';
import { html } from 'hono/html';
import { UserError } from '../../../src/core/errors.ts';
import type { Environment } from '../../../src/core/servers.ts';
import { openOnDesktop } from '../../../src/system/browser.ts';
import { findDesktop } from '../../../src/system/desktop.ts';
import { replaceFile } from '../../../src/system/replace.ts';
import type { UnlockOutcome } from '../../shared/unlock.ts';
import { Grants, lockAll } from './grants.ts';
import { addressAt, isHeldByUs } from './holder.ts';

/** A printed link waits for a person, and an opened one only for a browser to start. */
export const LINK_MINUTES = { printed: 10, opened: 2 };

const AFTER_UPGRADE = 'If a manager from before an upgrade holds it, restart the client that started that one.';

/** The ticket is in the fragment, which a browser does not send. `page` is the fragment to go on to. */
export function linkTo(port: number, ticket: string, page?: string): string {
  return `${addressAt(port)}#${new URLSearchParams({ unlock: ticket, ...(page && { page }) })}`;
}

/**
 * Prints a link that unlocks the dashboard of an opened host, for as long as this process runs.
 * Rejects with a UserError where the dashboard is off, or the port's holder does not know the token.
 */
export async function printLink(host: {
  port: number;
  context: { stateDir: string };
  isServing: boolean;
}): Promise<Grants> {
  const { port, context } = host;
  if (port === 0) throw new UserError('The dashboard is off, as dashboardPort is 0. Set a port, or give --port.');
  // The holder may leave, and this host take over, while we ask.
  if (!(host.isServing || (await isHeldByUs(context.stateDir, port)) || host.isServing)) {
    lockAll(context.stateDir, port);
    throw new UserError(
      `Port ${port} is not served by an mcp-manager that uses ${context.stateDir}, and we cannot take it. Choose another with --port or dashboardPort. ${AFTER_UPGRADE}`,
    );
  }
  const grants = new Grants(context.stateDir, port);
  const ticket = grants.issueTicket(LINK_MINUTES.printed * 60_000);
  // The port may be free after us, and a stranger's page could then read the link.
  process.once('exit', () => grants.spend(ticket));
  process.stdout.write(`Dashboard: ${linkTo(port, ticket)}\n`);
  return grants;
}

/** Other users can read a browser's command line, so it gets a private file that leads on to a new link. */
export async function openPrivately(grants: Grants, env: Environment, page?: string): Promise<UnlockOutcome> {
  const desktop = await findDesktop(env);
  if (typeof desktop === 'string') return desktop;
  const ticket = grants.issueTicket(LINK_MINUTES.opened * 60_000);
  const link = linkTo(grants.port, ticket, page);
  const file = join(grants.stateDir, 'unlock.html');
  const text = await html`<!doctype html><meta http-equiv="refresh" content="0;url=${link}"><title>mcp-manager</title>`;
  replaceFile(file, String(text), { mode: 0o600 });
  if (await openOnDesktop(file, desktop)) return 'opened';
  grants.spend(ticket);
  return 'failed';
}
