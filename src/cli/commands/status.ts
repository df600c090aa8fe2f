import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { ServerState } from '../../core/servers.ts';
import { type Status, status } from '../../operations/supervision/status.ts';
import { statusText } from '../../views/status.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption, withSelector } from '../options.ts';
import { colors, show, table } from '../output.ts';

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

export function renderStatus(result: Status): string {
  return statusText(result, { tabulate: table, paint: (state, text) => STATE_COLORS[state](text) });
}

export function define(command: Command): void {
  describe(
    command,
    'show the live state of every server',
    'status',
    'status --watch',
    'status --client claude-code --json',
  );
  withSelector(command)
    .argument('[name]')
    .option('--watch', 'keep it up to date')
    .addOption(jsonOption())
    .action(async (name: string | undefined, options: CommonOptions & { watch?: boolean }) => {
      for (const context = contextOf(command); ; await sleep(WATCH_EVERY_MS)) {
        const result = await status(context, { ...options, name });
        if (options.watch && process.stdout.isTTY) process.stdout.write(CLEAR_SCREEN);
        show(options, result, renderStatus);
        if (!options.watch) return;
      }
    });
}
