import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { oneLine } from '../../core/text.ts';
import { listSecrets, removeSecret, setSecret } from '../../operations/inventory/secrets.ts';
import { secretsText } from '../../views/inventory-edit.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption } from '../options.ts';
import { show, table } from '../output.ts';

/** Never an argument, which the shell's history and the process list would keep. */
async function readValue(name: string): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).replace(/\r?\n$/, '');
  const { password } = await import('@clack/prompts');
  const answer = await password({ message: `Value of ${oneLine(name)}`, output: process.stderr });
  return typeof answer === 'string' ? answer : '';
}

export function define(command: Command): void {
  describe(
    command,
    'list, set and remove the values behind ${secret:NAME}',
    'secret list',
    'secret set TRACKER',
    'secret remove TRACKER',
  );

  describe(
    command.command('list', { isDefault: true }),
    'list the names of secrets and the servers that use them',
    'secret list --json',
  )
    .addOption(jsonOption())
    .action((options: CommonOptions) =>
      show(options, listSecrets(contextOf(command)), (shown) => secretsText(shown, table)),
    );

  describe(
    command.command('set'),
    'store a secret, typed at a prompt or read from standard input',
    'secret set TRACKER',
    'secret set TRACKER < token.txt',
  )
    .argument('<name>', 'the NAME in ${secret:NAME}')
    .action(async (name: string) => {
      const result = await setSecret(contextOf(command), name, await readValue(name));
      show({}, result, (stored) => `Stored ${stored.name}. Servers get it when they next start.`);
    });

  describe(command.command('remove'), 'delete a secret for good, from the backups too', 'secret remove TRACKER')
    .argument('<name>', 'the NAME in ${secret:NAME}')
    .action(async (name: string) =>
      show({}, await removeSecret(contextOf(command), name), (gone) => `Deleted ${gone.name}.`),
    );
}
