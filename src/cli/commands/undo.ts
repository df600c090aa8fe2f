import { undo } from '../../operations/sync/undo.ts';
import { undoText } from '../../views/sync.ts';
import type { CliCommand } from '../command.ts';
import { acting, dryRun, type SyncOptions, showPlan } from '../sync.ts';

export function define(command: CliCommand): void {
  acting(command)
    .description('take back the last change of any kind, and say which')
    .examples('undo --dry-run', 'undo')
    .option('--skip', 'keep the last change, and strike it from the history')
    .action(async (options: SyncOptions & { skip?: boolean }) =>
      showPlan(command, await undo(command.context(), { write: !options.dryRun, skip: options.skip }), (plan) =>
        undoText(plan, dryRun()),
      ),
    );
}
