import { adopt } from '../../operations/sync/adopt.ts';
import type { CliCommand } from '../command.ts';
import { syncedOption } from '../options.ts';
import { previewing, previewOrWrite, requestOf, type SyncOptions, withProject } from '../sync.ts';

export function define(command: CliCommand): void {
  withProject(previewing(command))
    .description("put the relay in front of your clients' servers, in place")
    .examples(
      'adopt',
      'adopt --write',
      'adopt files --client cursor --write',
      'adopt --project . --write',
      'adopt --private --write',
    )
    .option('--private', "supervise the servers of projects' files, and leave those files as they are")
    .option('--new', 'only the servers that were added since setup')
    .addOption(syncedOption())
    .action(async (names: string[], options: SyncOptions & { private?: boolean; new?: boolean }) => {
      const request = { ...requestOf(names, options), privately: options.private, onlyNew: options.new };
      await previewOrWrite(command, (context, write) => adopt(context, { ...request, write }));
    });
}
