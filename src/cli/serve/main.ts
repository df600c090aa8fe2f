import { DashboardHost } from '../../../dashboard/server/host.ts';
import { serveMcp } from '../../../tools/server/server.ts';
import { prepareStateDir } from '../../config/load.ts';
import type { ServeOptions } from '../../core/command-index.ts';
import { messageOf } from '../../core/errors.ts';
import { watchCopies } from '../../operations/supervision/watch-copies.ts';
import { type Context, processContext } from '../../servers/context.ts';
import { signalled } from '../../system/signals.ts';
import { report } from '../report.ts';
import { PartsLoader } from './loader.ts';

/** Lets a call that came just before the end of input be answered. */
const LAST_ANSWERS_MS = 3000;

/** The stdio MCP server, with the dashboard beside it. Nothing about the second may stop the first. */
async function serve(context: Context): Promise<void> {
  const warn = (problem: string): boolean => process.stderr.write(`mcp-manager: ${problem}\n`);
  process.stderr.on('error', () => {});
  process.stdout.on('error', () => process.exit());
  try {
    prepareStateDir(context.stateDir);
  } catch (error) {
    warn(messageOf(error));
  }
  const closed = new Promise((resolve) => process.stdin.on('end', resolve).on('error', resolve));
  const leaving = new AbortController();
  const loader = new PartsLoader();
  const finishCalls = await serveMcp(context, {
    connected(asClient) {
      const { signal } = leaving;
      // It ends only by being aborted.
      watchCopies(() => loader.lookAtCopies({ ...asClient, signal }), signal).catch(() => {});
    },
    loadTools: async () => (await loader.load()).tools(),
    openForm: async (request) => (await (await loader.load()).valueForm()).openValueForm(request),
  });

  const host = new DashboardHost(context, { loadApp: async () => (await loader.load()).dashboard() });
  const obstacle = await host.open();
  if (obstacle) warn(`This manager is not serving the dashboard. ${obstacle}`);

  const wasSignalled = await Promise.race([closed.then(() => false), signalled().then(() => true)]);
  leaving.abort();
  await host.close();
  await finishCalls(wasSignalled ? 0 : LAST_ANSWERS_MS);
  // Whatever else we started has a watchdog that ends it after us.
  process.stdout.write('', () => process.exit());
}

export function runServe({ home, client }: ServeOptions): Promise<void> {
  const context = processContext(home);
  return serve({ ...context, caller: { ...context.caller, client } }).catch((error) => {
    report(error);
    // The dashboard's port would keep us running after our client has gone.
    process.stderr.write('', () => process.exit());
  });
}
