import { setTimeout as sleep } from 'node:timers/promises';
import type { ServerState } from '../../core/servers.ts';
import { type Status, status } from '../../operations/supervision/status.ts';
import { statusText } from '../../views/status.ts';
import type { CliCommand } from '../command.ts';
import { colors, table } from '../output.ts';

const WATCH_EVERY_MS = 1000;
const CLEAR_SCREEN = '\u001b[H\u001b[2J';

const STATE_COLORS: Record<ServerState, (text: string) => string> = {
  connected: colors.green,
  starting: colors.cyan,
  idle: colors.blue,
  degraded: colors.yellow,
  dropped: colors.red,
  failed: colors.red,
  stopped: colors.dim,
  unsupervised: colors.dim,
};

export function coloredStatus(result: Status): string {
  return statusText(result, { tabulate: table, paint: (state, text) => STATE_COLORS[state](text) });
}

export function define(command: CliCommand): void {
  command
    .description('show the live state of every server')
    .examples('status', 'status --watch', 'status --client claude-code --json')
    .scopeOptions()
    .argument('[name]')
    .option('--watch', 'keep it up to date')
    .jsonOption()
    .action(async (name: string | undefined, options: { watch?: boolean }) => {
      for (const context = command.context(); ; await sleep(WATCH_EVERY_MS)) {
        const result = await status(context, { name, ...command.scope() });
        if (options.watch && process.stdout.isTTY) process.stdout.write(CLEAR_SCREEN);
        command.show(result, coloredStatus);
        if (!options.watch) return;
      }
    });
}
