import { keepDashboardUp } from '../../../dashboard/server/resident.ts';
import { startDetached } from '../../autostart/resident.ts';
import { UserError } from '../../core/errors.ts';
import { printable } from '../../core/text.ts';
import { autostartState, turnAutostartOff, turnAutostartOn } from '../../operations/supervision/autostart.ts';
import { noteSurroundings } from '../../servers/surroundings.ts';
import { autostartChangeText, autostartText } from '../../views/autostart.ts';
import type { CliCommand } from '../command.ts';
import { coloredDiff, say } from '../output.ts';
import { report } from '../report.ts';

/** Shows the diff, asks, and makes the change. */
function switching(command: CliCommand, turn: typeof turnAutostartOn, question: string): CliCommand {
  return command
    .option('-y, --yes', 'do not ask')
    .option('--dry-run', 'only show the change')
    .jsonOption()
    .action(async ({ dryRun, force }: { dryRun?: boolean; force?: boolean }) => {
      const context = command.context();
      const preview = await turn(context, { write: false, force });
      if (preview.diff && !command.wantsJson) say(`${coloredDiff(printable(preview.diff))}\n`);
      if (dryRun) return command.show(preview, () => 'Nothing was changed. Leave out --dry-run to go ahead.');
      const consent = preview.diff ? await context.confirm(question) : 'yes';
      if (consent !== 'yes')
        throw new UserError(`Nothing was changed.${consent === 'no' ? '' : ' Add --yes to agree.'}`);
      if (turn === turnAutostartOn) noteSurroundings(context);
      command.show(await turn(context, { write: true, force }), autostartChangeText);
    });
}

export function define(command: CliCommand): void {
  command
    .description('keep the dashboard and the HTTP gateway up from login')
    .examples('autostart', 'autostart on', 'autostart off');

  const status = command.command('status', { isDefault: true });
  status
    .description('show whether it is on, and whether it runs')
    .examples('autostart status --json')
    .jsonOption()
    .action(async () => {
      const state = await autostartState(status.context());
      status.show(state, autostartText, state.problem === null && (!state.on || state.pid !== null));
    });

  switching(command.command('on'), turnAutostartOn, 'Start the dashboard and the gateway now, and at each login?')
    .description('start them now and at each login; starts no server and no service')
    .examples('autostart on', 'autostart on --yes')
    .option('--force', 'replace a start entry that you wrote or edited, with a backup');

  switching(command.command('off'), turnAutostartOff, 'Remove this entry, and stop what it started?')
    .description('remove the start entry, and stop what it started')
    .examples('autostart off');

  const keep = command.command('keep');
  keep
    .description('serve them without printing the link; the start entry runs this')
    .examples('autostart keep')
    .option('--detach', 'hand over to a process in the background')
    .action(async ({ detach }: { detach?: boolean }) => {
      if (detach) return startDetached(keep.context());
      await keepDashboardUp(keep.context()).catch(report);
      // Whatever we started has a watchdog that ends it after us.
      process.exit();
    });
}
