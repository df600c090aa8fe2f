import { undo } from '../../operations/sync/undo.ts';
import { undoText } from '../../views/sync.ts';
import type { CliCommand } from '../command.ts';
import { acting, dryRun, type SyncOptions, showPlan } from '../sync.ts';

export function define(command: CliCommand): void {
  acting(command)
    .description('reverse the last adopt, release, import, apply, setup or uninstall')
    .examples('undo --dry-run', 'undo')
    .action(async (options: SyncOptions) =>
      showPlan(command, await undo(command.context(), { write: !options.dryRun }), (plan) => undoText(plan, dryRun())),
    );
}
