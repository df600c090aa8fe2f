import type { Command, Help } from 'commander';
import { groupBy } from '../core/group-by.ts';

const EVERYDAY = ['setup', 'status', 'doctor', 'repair', 'restart', 'logs', 'add', 'edit', 'undo', 'dashboard'];

/** The program's help, with the everyday commands in full and the others by name alone. */
export function foldedHelp(program: Command, help: Help): string {
  const commands = help.visibleCommands(program).filter((command) => command.name() !== 'help');
  const section = (title: string, rows: readonly (readonly [string, string])[]): string => {
    const width = Math.max(...rows.map(([term]) => term.length));
    return [help.styleTitle(title), ...rows.map(([term, text]) => help.formatItem(term, width, text, help))].join('\n');
  };
  const everyday = EVERYDAY.flatMap((name) => commands.filter((command) => command.name() === name));
  const others = groupBy(
    commands.filter((command) => !everyday.includes(command)),
    (command) => command.helpGroup(),
  );
  const parts = [
    `${help.styleTitle('Usage:')} ${help.commandUsage(program)}`,
    help.boxWrap(program.description(), help.helpWidth ?? 80),
    section(
      'Everyday commands:',
      everyday.map((command) => [command.name(), command.description()]),
    ),
    section(
      'More commands (`help --all` describes them, and `help COMMAND` one):',
      [...others].map(([title, group]) => [title, group.map((command) => command.name()).join(', ')]),
    ),
    section(
      'Options:',
      help.visibleOptions(program).map((option) => [help.optionTerm(option), help.optionDescription(option)]),
    ),
  ];
  return `${parts.join('\n\n')}\n`;
}
