import { adopt } from '../../operations/sync/adopt.ts';
import type { CliCommand } from '../command.ts';
import { syncedOption } from '../options.ts';
import { previewing, previewOrWrite, requestOf, type SyncOptions, withProject } from '../sync.ts';

export function define(command: CliCommand): void {
  withProject(previewing(command))
    .description("put the relay in front of your clients' servers, in place")
    .examples('adopt', 'adopt --write', 'adopt files --client cursor --write', 'adopt --project . --write')
    .addOption(syncedOption())
    .action(async (names: string[], options: SyncOptions) =>
      previewOrWrite(command, (context, write) => adopt(context, { ...requestOf(names, options), write })),
    );
}
