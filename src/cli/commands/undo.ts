import type { Command } from 'commander';
import { undo } from '../../operations/sync/undo.ts';
import { undoText } from '../../views/sync.ts';
import { contextOf } from '../context.ts';
import { describe } from '../options.ts';
import { acting, dryRun, type SyncOptions, showPlan } from '../sync.ts';

export function define(command: Command): void {
  describe(command, 'reverse the last adopt, release, import, apply, setup or uninstall', 'undo --dry-run', 'undo');
  acting(command).action(async (options: SyncOptions) =>
    showPlan(options, await undo(contextOf(command), { write: !options.dryRun }), (plan) => undoText(plan, dryRun())),
  );
}
