import { UsageError } from '../../core/errors.ts';
import { removeSecret, type SecretOptions, setSecret } from '../../operations/inventory/secrets.ts';
import { askIfInEntry, findKey, listKeys } from '../../operations/inventory/server-key.ts';
import { secretsText, secretText } from '../../views/secrets.ts';
import type { CliCommand } from '../command.ts';
import { readDocument } from '../document.ts';
import { askHidden } from '../hidden-prompt.ts';
import { table } from '../output.ts';

/** Never an argument, which the shell's history and the process list would keep. */
async function readValue(name: string): Promise<string> {
  if (!process.stdin.isTTY) return (await readDocument('-')).replace(/(?:\r?\n)+$/, '');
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
    .action(() => list.show(listKeys(list.context()), (shown) => secretsText(shown, table)));

  const set = command.command('set');
  set
    .description('store or rotate a secret, typed at a prompt or read from standard input')
    .examples(
      'secret set TRACKER',
      'secret set TRACKER < token.txt',
      'secret set TRACKER --keychain',
      'secret set GITHUB_TOKEN --server github',
    )
    .argument('<name>', 'the NAME in ${secret:NAME}, or with --server a variable, header or option')
    .option('--server <name>', "replace this server's key, also where it is in a client's own entry")
    .scopeOptions()
    .option('--keychain', "keep it in the system's keychain from now on")
    .option('--no-keychain', 'keep it in secrets.json again')
    .jsonOption()
    .action(async (name: string, { server: named, keychain }: SecretOptions & { server?: string }) => {
      const [context, scope] = [set.context(), set.scope()];
      if (named === undefined && (scope.client ?? scope.project) !== undefined)
        throw new UsageError('--client and --project go with --server.');
      const server = named ?? (process.stdin.isTTY ? await askIfInEntry(context, name) : undefined);
      const key =
        server === undefined ? undefined : await findKey(context, { name: server, ...scope }, name, { keychain });
      const value = await readValue(name);
      const result = await (key ? key.replace(value) : setSecret(context, name, value, { keychain }));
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
