import { expect, test } from 'vitest';
import { createProgram } from '../../../src/cli/program.ts';

function helpOf(command) {
  let text = '';
  const writeOut = (part) => {
    text += part;
  };
  command.configureOutput({ writeOut, getOutHelpWidth: () => 100, getOutHasColors: () => false }).outputHelp();
  return [text, ...command.commands.map(helpOf)].join('\n');
}

test('the help of every command', async () =>
  expect(helpOf(await createProgram())).toMatchFileSnapshot('snapshots/help.txt'));
