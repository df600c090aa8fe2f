import { apply } from '../../operations/sync/apply.ts';
import type { CliCommand } from '../command.ts';
import { syncedOption } from '../options.ts';
import { previewing, previewOrWrite, requestOf, type SyncOptions } from '../sync.ts';

export function define(command: CliCommand): void {
  previewing(command)
    .description("write the inventory into each client's own config")
    .examples('apply', 'apply --write', 'apply github --client codex --write')
    .option('--force', 'overwrite our entries that were edited by hand, and a foreign entry that is named')
    .addOption(syncedOption())
    .option('--with-secrets', 'copy secrets into entries that are written without the relay')
    .option('-y, --yes', 'also preview a client that starts its servers when asked for them')
    .action(async (names: string[], options: SyncOptions) => {
      const { force, withSecrets } = options;
      await previewOrWrite(command, (context, write) =>
        apply(context, { ...requestOf(names, options), force, withSecrets, write }),
      );
    });
}
