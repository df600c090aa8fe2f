import { uninstall } from '../../operations/sync/uninstall.ts';
import { uninstallText } from '../../views/sync.ts';
import type { CliCommand } from '../command.ts';
import { acting, dryRun, type SyncOptions, showPlan } from '../sync.ts';

export function define(command: CliCommand): void {
  acting(command)
    .description('make every client work without mcp-manager, and remove autostart and the launcher')
    .examples('uninstall --dry-run', 'uninstall')
    .option('-y, --yes', "agree to copy the secrets that servers need into their clients' files")
    .option('--force', 'remove the entries that a client cannot run without mcp-manager')
    .action(async (options: SyncOptions) => {
      const context = command.context();
      const plan = await uninstall(context, { write: !options.dryRun, force: options.force });
      showPlan(command, plan, (shown) => uninstallText(shown, dryRun(), context.stateDir));
    });
}
