import type { Command } from 'commander';
import { uninstall } from '../../operations/sync/uninstall.ts';
import { uninstallText } from '../../views/sync.ts';
import { contextOf } from '../context.ts';
import { describe } from '../options.ts';
import { acting, dryRun, type SyncOptions, showPlan } from '../sync.ts';

export function define(command: Command): void {
  describe(
    command,
    'make every client work without mcp-manager, and remove the launcher',
    'uninstall --dry-run',
    'uninstall',
  );
  acting(command)
    .option('-y, --yes', "agree to copy the secrets that servers need into their clients' files")
    .option('--force', 'remove the entries that a client cannot run without mcp-manager')
    .action(async (options: SyncOptions) => {
      const context = contextOf(command);
      const plan = await uninstall(context, { write: !options.dryRun, force: options.force });
      showPlan(options, plan, (shown) => uninstallText(shown, dryRun(), context.stateDir));
    });
}
