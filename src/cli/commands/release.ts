import { release } from '../../operations/sync/adopt.ts';
import type { CliCommand } from '../command.ts';
import { previewing, requestOf, type SyncOptions, showPlan, withProject } from '../sync.ts';

export function define(command: CliCommand): void {
  withProject(previewing(command))
    .description('take the relay out of adopted entries')
    .examples('release --write', 'release files --client cursor --write')
    .action(async (names: string[], options: SyncOptions) =>
      showPlan(command, await release(command.context(), requestOf(names, options))),
    );
}
