import { DashboardHost } from '../../../dashboard/server/host.ts';
import { openValueForm } from '../../../dashboard/server/value-form.ts';
import { serveMcp } from '../../../tools/server/server.ts';
import { prepareStateDir } from '../../config/load.ts';
import { messageOf } from '../../core/errors.ts';
import { watchCopies } from '../../operations/supervision/watch-copies.ts';
import type { Context } from '../../servers/context.ts';
import { signalled } from '../../system/signals.ts';
import type { CliCommand } from '../command.ts';

/** Lets a call that came just before the end of input be answered. */
const LAST_ANSWERS_MS = 3000;

/** The stdio MCP server, with the dashboard beside it. Nothing about the second may stop the first. */
async function serve(context: Context): Promise<void> {
  const warn = (problem: string): boolean => process.stderr.write(`mcp-manager: ${problem}\n`);
  process.stderr.on('error', () => {});
  try {
    prepareStateDir(context.stateDir);
  } catch (error) {
    warn(messageOf(error));
  }
  const closed = new Promise((resolve) => process.stdin.on('end', resolve).on('error', resolve));
  const leaving = new AbortController();
  // It ends only by being aborted.
  const watch = (asClient: Context): void => void watchCopies({ ...asClient, signal: leaving.signal }).catch(() => {});
  const finishCalls = await serveMcp(context, watch, openValueForm);

  const host = new DashboardHost(context);
  const obstacle = await host.open();
  if (obstacle) warn(`This manager is not serving the dashboard. ${obstacle}`);

  const wasSignalled = await Promise.race([closed.then(() => false), signalled().then(() => true)]);
  leaving.abort();
  await host.close();
  await finishCalls(wasSignalled ? 0 : LAST_ANSWERS_MS);
  // Whatever else we started has a watchdog that ends it after us.
  process.stdout.write('', () => process.exit());
}

export function define(command: CliCommand): void {
  command
    .description('be the stdio MCP server, and serve the dashboard')
    .examples('serve')
    .option('--client <id>', 'the client that this manager serves, if it does not name itself')
    .action(({ client }: { client?: string }) => {
      const context = command.context();
      return serve({ ...context, caller: { ...context.caller, client } });
    });
}
