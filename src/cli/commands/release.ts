import type { Command } from 'commander';
import { release } from '../../operations/sync/adopt.ts';
import { contextOf } from '../context.ts';
import { describe } from '../options.ts';
import { previewing, requestOf, type SyncOptions, showPlan, withProject } from '../sync.ts';

export function define(command: Command): void {
  describe(
    command,
    'take the relay out of adopted entries',
    'release --write',
    'release files --client cursor --write',
  );
  withProject(previewing(command)).action(async (names: string[], options: SyncOptions) =>
    showPlan(options, await release(contextOf(command), requestOf(names, options))),
  );
}
