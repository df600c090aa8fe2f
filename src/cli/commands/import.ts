import { existsSync } from 'node:fs';
import { text as readStream } from 'node:stream/consumers';
import { UserError } from '../../core/errors.ts';
import { importServers } from '../../operations/sync/import.ts';
import { readConfigText } from '../../system/text-file.ts';
import type { CliCommand } from '../command.ts';
import { previewing, requestOf, type SyncOptions, showPlan, withProject } from '../sync.ts';

async function readDocument(from: string): Promise<string> {
  const text = from === '-' ? await readStream(process.stdin) : readConfigText(from);
  if (text === undefined) throw new UserError(`There is no file ${from}.`);
  return text;
}

export function define(command: CliCommand): void {
  withProject(previewing(command))
    .description('add to the inventory what clients have, or what a document holds')
    .examples('import', 'import github --client cursor --write', 'import --from snippet.json --write')
    .option('--from <file>', "a config in any client's format; - is stdin. --client then says who gets its servers")
    .option('-y, --yes', 'also import project servers that no client has approved')
    .action(async (names: string[], options: SyncOptions & { from?: string }) => {
      const path = names.find((name) => name === '-' || (/\.(?:jsonc?|toml|ya?ml)$/.test(name) && existsSync(name)));
      const from = options.from ?? path;
      const request = requestOf(
        names.filter((name) => name !== from),
        options,
      );
      const document = from === undefined ? undefined : await readDocument(from);
      // Naming a document on the command line is the user's own yes to it.
      const context = { ...command.context(), ...(from && { confirm: async () => 'yes' as const }) };
      showPlan(command, await importServers(context, { ...request, document }));
    });
}
