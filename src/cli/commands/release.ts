import { release } from '../../operations/sync/adopt.ts';
import type { CliCommand } from '../command.ts';
import { previewing, previewOrWrite, requestOf, type SyncOptions, withProject } from '../sync.ts';

export function define(command: CliCommand): void {
  withProject(previewing(command))
    .description('take the relay out of adopted entries')
    .examples('release --write', 'release files --client cursor --write')
    .action(async (names: string[], options: SyncOptions) =>
      previewOrWrite(command, (context, write) => release(context, { ...requestOf(names, options), write })),
    );
}
