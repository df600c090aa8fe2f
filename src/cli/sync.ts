// What the commands that change clients' files have in common.

import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Option } from 'commander';
import { ownCommand } from '../config/own-command.ts';
import { UserError } from '../core/errors.ts';
import type { WrapRequest } from '../operations/sync/request.ts';
import { sealOf } from '../operations/sync/seal.ts';
import type { Consent, Context } from '../servers/context.ts';
import type { Notice, Plan } from '../sync/engine/plan.ts';
import { type NextSteps, planText } from '../views/sync.ts';
import { askInTerminal, type CliCommand } from './command.ts';
import { clientsOption } from './options.ts';
import { coloredDiff, say } from './output.ts';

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

export function showPlan<P extends Plan>(command: CliCommand, plan: P, render: (shown: P) => string): void {
  command.show(plan, (shown) => coloredDiff(render(shown)), plan.ok);
}

/** The plan is made more than once, and each question is asked once. */
function remembering(context: Context): Context {
  const answers = new Map<string, Promise<Consent>>();
  const confirm: Context['confirm'] = (question) => {
    const answer = answers.get(question) ?? context.confirm(question);
    answers.set(question, answer);
    return answer;
  };
  return { ...context, confirm };
}

/** Shows or makes a change as the options say. In a terminal, a preview goes on to offer the write. */
export async function previewOrWrite<P extends Plan>(
  command: CliCommand,
  run: (context: Context, write: boolean) => Promise<P>,
  { given = command.context(), text = planText }: { given?: Context; text?(plan: P, next: NextSteps): string } = {},
): Promise<void> {
  const context = remembering(given);
  const { write = false, dryRun: onlyShows } = command.opts<SyncOptions>();
  const render = (shown: P): string => text(shown, nextSteps('Add --write to make these changes.'));
  const plan = await run(context, write);
  if (write || onlyShows || !command.isInteractive || plan.files.length === 0) return showPlan(command, plan, render);
  showPlan(command, plan, (shown) => text(shown, nextSteps('')).trimEnd());
  // These commands' --yes has other meanings, and has never written.
  if ((await askInTerminal('Make these changes?')) !== 'yes') return say('Nothing was changed.');
  if (sealOf(await run(context, false)) !== sealOf(plan))
    throw new UserError('Something has changed since the preview, so nothing was written. Run it again.');
  const done = await run(context, true);
  const isNews = (item: Notice): boolean => !plan.notices.some((shown) => isDeepStrictEqual(shown, item));
  const files = done.files.map((file) => ({ ...file, diff: '' }));
  showPlan(command, { ...done, files, notices: done.notices.filter(isNews), unreadPolicies: [] }, render);
}

/** A command that previews until --write. */
export function previewing(command: CliCommand): CliCommand {
  return command
    .argument('[names...]', 'only these servers')
    .addOption(clientsOption())
    .option('--write', 'make the changes; without it they are shown, and a terminal asks')
    .addOption(new Option('--dry-run', 'only show the changes, and do not ask').conflicts('write'))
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
