import type { Command } from 'commander';
import { acceptPins, pinChanges } from '../../operations/catalog/pins.ts';
import type { PinChange } from '../../servers/pins.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption, selectorOf, withSelector } from '../options.ts';
import { coloredDiff, show } from '../output.ts';

export function define(command: Command): void {
  describe(
    command,
    "accept a server's changed tools; without a name, show all changes",
    'pin',
    'pin files --show',
    'pin files',
  );
  withSelector(command)
    .argument('[name]')
    .option('--show', 'only show what has changed')
    .addOption(jsonOption())
    .action(async (name: string | undefined, options: CommonOptions & { show?: boolean }) => {
      const context = contextOf(command);
      const accepted = name !== undefined && !options.show;
      const changes = await (accepted
        ? acceptPins(context, selectorOf(name, options))
        : pinChanges(context, { ...options, name }));
      const textOf = ({ name: server, summary, diff }: PinChange): string =>
        `${accepted ? 'Accepted for ' : ''}${server}: ${summary}\n${coloredDiff(diff)}`;
      show(
        options,
        { accepted, changes },
        (shown) => shown.changes.map(textOf).join('\n\n') || 'Nothing differs from what is pinned.',
      );
    });
}
