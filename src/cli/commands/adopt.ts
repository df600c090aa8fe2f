import type { Command } from 'commander';
import { adopt } from '../../operations/sync/adopt.ts';
import { contextOf } from '../context.ts';
import { describe, syncedOption } from '../options.ts';
import { previewing, requestOf, type SyncOptions, showPlan, withProject } from '../sync.ts';

export function define(command: Command): void {
  describe(
    command,
    "put the relay in front of your clients' servers, in place",
    'adopt',
    'adopt --write',
    'adopt files --client cursor --write',
    'adopt --project . --write',
  );
  withProject(previewing(command))
    .addOption(syncedOption())
    .action(async (names: string[], options: SyncOptions) =>
      showPlan(options, await adopt(contextOf(command), requestOf(names, options))),
    );
}
