import { text } from 'node:stream/consumers';
import { listSecrets, removeSecret, type SecretOptions, setSecret } from '../../operations/inventory/secrets.ts';
import { secretsText } from '../../views/inventory-edit.ts';
import { secretText } from '../../views/secrets.ts';
import type { CliCommand } from '../command.ts';
import { askHidden } from '../hidden-prompt.ts';
import { table } from '../output.ts';

/** Never an argument, which the shell's history and the process list would keep. */
async function readValue(name: string): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).replace(/(?:\r?\n)+$/, '');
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
    .description('store or rotate a secret, typed at a prompt or read from standard input')
    .examples('secret set TRACKER', 'secret set TRACKER < token.txt', 'secret set TRACKER --keychain')
    .argument('<name>', 'the NAME in ${secret:NAME}')
    .option('--keychain', "keep it in the system's keychain from now on")
    .option('--no-keychain', 'keep it in secrets.json again')
    .jsonOption()
    .action(async (name: string, options: SecretOptions) => {
      const result = await setSecret(set.context(), name, await readValue(name), options);
      set.show(result, secretText, result.ok);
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
