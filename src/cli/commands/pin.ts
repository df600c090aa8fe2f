import { acceptPins, pinChanges } from '../../operations/catalog/pins.ts';
import type { PinChange } from '../../servers/pins.ts';
import type { CliCommand } from '../command.ts';
import { coloredDiff } from '../output.ts';

export function define(command: CliCommand): void {
  command
    .description("accept a server's changed tools; without a name, show all changes")
    .examples('pin', 'pin files --show', 'pin files')
    .scopeOptions()
    .argument('[name]')
    .option('--show', 'only show what has changed')
    .jsonOption()
    .action(async (name: string | undefined, options: { show?: boolean }) => {
      const context = command.context();
      const accepted = name !== undefined && !options.show;
      const changes = await (accepted
        ? acceptPins(context, { name, ...command.scope() })
        : pinChanges(context, { name, ...command.scope() }));
      const textOf = ({ name: server, summary, diff }: PinChange): string =>
        `${accepted ? 'Accepted for ' : ''}${server}: ${summary}\n${coloredDiff(diff)}`;
      command.show(
        { accepted, changes },
        (shown) => shown.changes.map(textOf).join('\n\n') || 'Nothing differs from what is pinned.',
      );
    });
}
