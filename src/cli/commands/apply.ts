import type { Command } from 'commander';
import { apply } from '../../operations/sync/apply.ts';
import { contextOf } from '../context.ts';
import { describe, syncedOption } from '../options.ts';
import { previewing, requestOf, type SyncOptions, showPlan } from '../sync.ts';

export function define(command: Command): void {
  describe(
    command,
    "write the inventory into each client's own config",
    'apply',
    'apply --write',
    'apply github --client codex --write',
  );
  previewing(command)
    .option('--force', 'overwrite our entries that were edited by hand, and a foreign entry that is named')
    .addOption(syncedOption())
    .option('--with-secrets', 'copy secrets into entries that are written without the relay')
    .option('-y, --yes', 'also preview a client that starts its servers when asked for them')
    .action(async (names: string[], options: SyncOptions) => {
      const { force, withSecrets } = options;
      showPlan(options, await apply(contextOf(command), { ...requestOf(names, options), force, withSecrets }));
    });
}
