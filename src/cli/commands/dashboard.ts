import { InvalidArgumentError } from 'commander';
import { DashboardHost } from '../../../dashboard/server/host.ts';
import { openPrivately, printLink } from '../../../dashboard/server/link.ts';
import { prepareStateDir } from '../../config/load.ts';
import { signalled } from '../../system/signals.ts';
import type { CliCommand } from '../command.ts';
import { managerParts } from '../manager-parts.ts';

function portNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError('Give a port from 1 to 65535.');
  return Number(text);
}

async function runDashboard({ port, open }: { port?: number; open: boolean }, command: CliCommand): Promise<void> {
  const context = command.context();
  const stopped = signalled();
  prepareStateDir(context.stateDir);
  const host = new DashboardHost(context, { loadApp: managerParts.dashboard, fixedPort: port });
  try {
    const obstacle = await host.open();
    const link = await printLink(host);
    const standby = obstacle ? 'Another manager serves it, and this one takes over when that leaves. ' : '';
    context.progress(`${standby}Keep the link to yourself: it holds the token. Ctrl+C stops.`);
    if (open && process.stdout.isTTY) await openPrivately(link, context.stateDir);
    await stopped;
  } finally {
    await host.close();
  }
  // Whatever we started has a watchdog that ends it after us.
  process.exit();
}

export function define(command: CliCommand): void {
  command
    .description('serve the dashboard and the HTTP gateway, and print the link that unlocks the page')
    .examples('dashboard', 'dashboard --port 4000 --no-open')
    .option('--port <number>', 'the port on 127.0.0.1 (default: dashboardPort in the config)', portNumber)
    .option('--no-open', 'do not open a browser')
    .action(runDashboard);
}
