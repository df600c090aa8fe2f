import { UsageError } from '../../core/errors.ts';
import { listUpdates } from '../../operations/versions/list.ts';
import { updateServer } from '../../operations/versions/update.ts';
import { updatesText, updateText } from '../../views/updates.ts';
import type { CliCommand } from '../command.ts';
import { askingWithDiff } from '../diff-question.ts';
import { coloredDiff, table } from '../output.ts';
import { timeoutOption } from '../timeout-option.ts';

export function define(command: CliCommand): void {
  command
    .description('list what is out of date, or try another version of a server and switch every client to it')
    .examples('update', 'update github', 'update github --to previous', 'update files --to 1.2.3 --yes')
    .argument('[name]', 'the server to update (default: only list)')
    .option('--to <version>', 'a version to pin, "previous" to go back, or "latest" to take the pin away')
    .scopeOptions()
    .option('-y, --yes', 'do not ask')
    .addOption(timeoutOption())
    .jsonOption()
    .action(async (name: string | undefined, { to, timeout: timeoutMs }: { to?: string; timeout?: number }) => {
      if (name === undefined) {
        if (to !== undefined) throw new UsageError('Name the server, as in: update NAME --to VERSION.');
        const updates = await listUpdates(command.context(), command.scope());
        return command.show(updates, (shown) => updatesText(shown, table), updates.ok);
      }
      const { context, canAsk } = askingWithDiff(command);
      const result = await updateServer(context, { name, to, timeoutMs, ...command.scope() }, 'user');
      command.show(result, (shown) => coloredDiff(updateText(shown, canAsk ? 'nothing' : 'diffs')), result.ok);
    });
}
