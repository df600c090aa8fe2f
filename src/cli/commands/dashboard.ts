import { InvalidArgumentError, Option } from 'commander';
import { lockAll } from '../../../dashboard/server/access/grants.ts';
import { LINK_MINUTES, openPrivately, printLink } from '../../../dashboard/server/access/link.ts';
import { DashboardHost } from '../../../dashboard/server/host.ts';
import { prepareStateDir } from '../../config/load.ts';
import { noteSurroundings } from '../../servers/surroundings.ts';
import { signalled } from '../../system/signals.ts';
import type { CliCommand } from '../command.ts';
import { managerParts } from '../manager-parts.ts';
import { say } from '../output.ts';

interface DashboardOptions {
  port?: number;
  open: boolean;
  lock?: boolean;
}

function portNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError('Give a port from 1 to 65535.');
  return Number(text);
}

async function runDashboard({ port, open, lock }: DashboardOptions, command: CliCommand): Promise<void> {
  const context = command.context();
  if (lock) {
    lockAll(context.stateDir);
    return say('Every browser is locked, and no unused link works any more.');
  }
  const stopped = signalled();
  prepareStateDir(context.stateDir);
  noteSurroundings(context);
  const host = new DashboardHost(context, { loadApp: managerParts.dashboard, fixedPort: port });
  try {
    const obstacle = await host.open();
    const grants = await printLink(host);
    const standby = obstacle ? 'Another manager serves it, and this one takes over when that leaves. ' : '';
    context.progress(
      `${standby}The link unlocks one browser within ${LINK_MINUTES.printed} minutes, so keep it to yourself. Ctrl+C stops.`,
    );
    if (open && process.stdout.isTTY) await openPrivately(grants, context.env);
    await stopped;
  } finally {
    await host.close();
  }
  // Whatever we started has a watchdog that ends it after us.
  process.exit();
}

export function define(command: CliCommand): void {
  command
    .description('serve the dashboard and the HTTP gateway, and print a link that unlocks the page')
    .examples('dashboard', 'dashboard --port 4000 --no-open', 'dashboard --lock')
    .option('--port <number>', 'the port on 127.0.0.1 (default: dashboardPort in the config)', portNumber)
    .option('--no-open', 'do not open a browser')
    .addOption(new Option('--lock', 'lock every browser that is unlocked, and serve nothing').conflicts('port'))
    .action(runDashboard);
}
