import { text } from 'node:stream/consumers';
import { listSecrets, removeSecret, setSecret } from '../../operations/inventory/secrets.ts';
import { secretsText } from '../../views/inventory-edit.ts';
import type { CliCommand } from '../command.ts';
import { askHidden } from '../hidden-prompt.ts';
import { table } from '../output.ts';

/** Never an argument, which the shell's history and the process list would keep. */
async function readValue(name: string): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).replace(/\r?\n$/, '');
  return askHidden(name);
}

export function define(command: CliCommand): void {
  command
    .description('list, set and remove the values behind ${secret:NAME}')
    .examples('secret list', 'secret set TRACKER', 'secret remove TRACKER');

  const list = command.command('list', { isDefault: true });
  list
    .description('list the names of secrets and the servers that use them')
    .examples('secret list --json')
    .jsonOption()
    .action(() => list.show(listSecrets(list.context()), (shown) => secretsText(shown, table)));

  const set = command.command('set');
  set
    .description('store a secret, typed at a prompt or read from standard input')
    .examples('secret set TRACKER', 'secret set TRACKER < token.txt')
    .argument('<name>', 'the NAME in ${secret:NAME}')
    .action(async (name: string) => {
      const result = await setSecret(set.context(), name, await readValue(name));
      set.show(result, (stored) => `Stored ${stored.name}. Servers get it when they next start.`);
    });

  const remove = command.command('remove');
  remove
    .description('delete a secret for good, from the backups too')
    .examples('secret remove TRACKER')
    .argument('<name>', 'the NAME in ${secret:NAME}')
    .action(async (name: string) =>
      remove.show(await removeSecret(remove.context(), name), (gone) => `Deleted ${gone.name}.`),
    );
}
