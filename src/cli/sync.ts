// What the commands that change clients' files have in common.

import { resolve } from 'node:path';
import { Option } from 'commander';
import { ownCommand } from '../config/own-command.ts';
import type { WrapRequest } from '../operations/sync/request.ts';
import type { Plan } from '../sync/engine/plan.ts';
import { type NextSteps, planText } from '../views/sync.ts';
import type { CliCommand } from './command.ts';
import { clientsOption } from './options.ts';
import { coloredDiff } from './output.ts';

export interface SyncOptions {
  client?: string[];
  project?: string;
  write?: boolean;
  dryRun?: boolean;
  force?: boolean;
  withSecrets?: boolean;
  includeSynced?: boolean;
}

const nextSteps = (write: string): NextSteps => ({ write, undo: `\`${ownCommand('undo')}\` reverses it.` });

export const dryRun = (): NextSteps => nextSteps('Leave out --dry-run to make these changes.');

export const requestOf = (names: string[], { client, project, write, includeSynced }: SyncOptions): WrapRequest => ({
  names,
  clients: client,
  project,
  write,
  // Naming a project asks for its files, committed or not.
  synced: includeSynced ? 'all' : project === undefined ? undefined : 'project',
});

export function showPlan<P extends Plan>(
  command: CliCommand,
  plan: P,
  render = (shown: P): string => planText(shown, nextSteps('Add --write to make these changes.')),
): void {
  command.show(plan, (shown) => coloredDiff(render(shown)), plan.ok);
}

/** A command that previews until --write. */
export function previewing(command: CliCommand): CliCommand {
  return command
    .argument('[names...]', 'only these servers')
    .addOption(clientsOption())
    .option('--write', 'make the changes; without it they are only shown')
    .jsonOption();
}

/** A command that acts at once. It takes --write too, for those used to the others. */
export function acting(command: CliCommand): CliCommand {
  return command
    .option('--dry-run', 'only show the changes')
    .addOption(new Option('--write').conflicts('dryRun').hideHelp())
    .jsonOption();
}

export function withProject(command: CliCommand): CliCommand {
  return command.option('--project <dir>', "include this project's files, which are often committed", (dir) =>
    resolve(dir),
  );
}
