import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { oneLine } from '../../core/text.ts';
import type { SecretUse } from '../../operations/inventory/secrets.ts';
import { type CommonOptions, contextOf, jsonOption, show, withExamples } from '../front.ts';
import { table } from '../table.ts';

const operations = (): Promise<typeof import('../../operations/inventory/secrets.ts')> =>
  import('../../operations/inventory/secrets.ts');

/** Never an argument, which the shell's history and the process list would keep. */
async function readValue(name: string): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).replace(/\r?\n$/, '');
  const { password } = await import('@clack/prompts');
  const answer = await password({ message: `Value of ${oneLine(name)}`, output: process.stderr });
  return typeof answer === 'string' ? answer : '';
}

function renderSecrets({ secrets }: { secrets: SecretUse[] }): string {
  if (secrets.length === 0) return 'No secret is stored or used.';
  const rows = secrets.map(({ name, stored, usedBy }) => [name, stored ? 'set' : 'missing', usedBy.join(', ')]);
  return table(['SECRET', 'VALUE', 'USED BY'], rows);
}

export function addSecretCommands(program: Command): void {
  const secret = program.command('secret').description('list, set and remove the values behind ${secret:NAME}');
  withExamples(secret, 'secret list', 'secret set TRACKER', 'secret remove TRACKER');

  const list = secret
    .command('list', { isDefault: true })
    .description('list the names of secrets and the servers that use them')
    .addOption(jsonOption())
    .action(async (options: CommonOptions, command: Command) => {
      show(options, (await operations()).listSecrets(contextOf(command)), renderSecrets);
    });
  withExamples(list, 'secret list --json');

  const set = secret
    .command('set')
    .description('store a secret, typed at a prompt or read from standard input')
    .argument('<name>', 'the NAME in ${secret:NAME}')
    .action(async (name: string, options: CommonOptions, command: Command) => {
      const result = await (await operations()).setSecret(contextOf(command), name, await readValue(name));
      show(options, result, (stored) => `Stored ${stored.name}. Servers get it when they next start.`);
    });
  withExamples(set, 'secret set TRACKER', 'secret set TRACKER < token.txt');

  const remove = secret
    .command('remove')
    .description('delete a secret for good, from the backups too')
    .argument('<name>', 'the NAME in ${secret:NAME}')
    .action(async (name: string, options: CommonOptions, command: Command) => {
      show(
        options,
        await (await operations()).removeSecret(contextOf(command), name),
        (gone) => `Deleted ${gone.name}.`,
      );
    });
  withExamples(remove, 'secret remove TRACKER');
}
