import { existsSync } from 'node:fs';
import { parseDotenv } from '../../clients/dotenv.ts';
import { UsageError, UserError } from '../../core/errors.ts';
import { oneLine, withoutBom } from '../../core/text.ts';
import { type Disagreement, importServers } from '../../operations/sync/import.ts';
import { NameNeeded } from '../../sync/import/pasted.ts';
import { importText } from '../../views/sync.ts';
import type { CliCommand } from '../command.ts';
import { readDocument } from '../document.ts';
import { askValuesInTerminal } from '../hidden-prompt.ts';
import { previewing, previewOrWrite, requestOf, type SyncOptions, withProject } from '../sync.ts';

/** The name that the user gives to a pasted server without one, if `preview` finds such a server. */
async function askForName(preview: () => Promise<unknown>): Promise<string[]> {
  const error = await preview().catch((thrown: unknown) => thrown);
  if (!(error instanceof NameNeeded)) return [];
  const { text, isCancel } = await import('@clack/prompts');
  const name = await text({ message: 'Name of the server', initialValue: error.suggestion, output: process.stderr });
  if (isCancel(name) || !name.trim()) throw new UserError('Nothing was changed.');
  return [name.trim()];
}

async function chooseCopies(disagreements: readonly Disagreement[]): Promise<Map<string, string>> {
  const choices = new Map<string, string>();
  for (const { name, imported, copies } of disagreements) {
    const { select, isCancel } = await import('@clack/prompts');
    const options = [
      ...(imported === null ? [] : [{ value: '', label: oneLine(`Keep the inventory's: ${imported}`) }]),
      ...copies.map(({ choice, clients, runs }) => ({
        value: choice,
        label: oneLine(`${clients.join(', ')}: ${runs}`),
      })),
      ...(imported === null
        ? [{ value: '', label: "The first, and leave the other clients' copies as they are" }]
        : []),
    ];
    const message = oneLine(`The copies of ${name} differ. Which should your clients share?`);
    const choice = await select({ message, options, initialValue: '', output: process.stderr });
    if (isCancel(choice)) throw new UserError('Nothing was changed.');
    if (choice) choices.set(name, choice);
  }
  return choices;
}

interface ImportOptions extends SyncOptions {
  from?: string;
  prefer?: string;
  keysFrom?: string;
  keychain?: boolean;
  yes?: boolean;
}

export function define(command: CliCommand): void {
  withProject(previewing(command))
    .description('add to the inventory what clients have, or what a document holds')
    .examples(
      'import',
      'import github --prefer cursor --write',
      'import --from snippet.json --write',
      'import --from servers.json --keys-from keys.env --write',
    )
    .option(
      '--from <file>',
      "an export, a client's config or a README's snippet; - is stdin. --client then says who gets its servers",
    )
    .option(
      '--prefer <client>',
      "where copies differ, take this client's, even over the inventory's; CLIENT:SCOPE is exact",
    )
    .option('--keys-from <file>', "NAME=value lines with the secrets that the document's servers lack; - is stdin")
    .option('--keychain', "keep new secrets in the system's keychain")
    .option('-y, --yes', 'also import project servers that no client has approved')
    .action(async (names: string[], options: ImportOptions) => {
      const path = names.find((name) => name === '-' || (/\.(?:jsonc?|toml|ya?ml)$/.test(name) && existsSync(name)));
      const from = options.from ?? path;
      const request = requestOf(
        names.filter((name) => name !== from),
        options,
      );
      const { keysFrom, keychain } = options;
      if (keysFrom !== undefined && from === undefined) throw new UsageError('--keys-from goes with --from.');
      if (keysFrom === '-' && from === '-') throw new UsageError('Only one of them can come from stdin.');
      const keys = keysFrom === undefined ? undefined : parseDotenv(withoutBom(await readDocument(keysFrom)));
      const document = from === undefined ? undefined : await readDocument(from);
      // Naming a document on the command line is the user's own yes to it.
      const context = {
        ...command.context(),
        ...(command.isInteractive && { askValues: askValuesInTerminal }),
        ...(from && { confirm: async () => 'yes' as const }),
      };
      if (document !== undefined && command.isInteractive && request.names?.length === 0)
        request.names = await askForName(() => importServers(context, { ...request, document, write: false }));
      const asks = command.isInteractive && !from && !options.prefer && !options.yes && !options.dryRun;
      const prefer = asks
        ? await chooseCopies((await importServers(context, { ...request, write: false })).disagreements)
        : options.prefer;
      await previewOrWrite(
        command,
        (asking, write) => importServers(asking, { ...request, document, prefer, keys, keychain, write }, 'user'),
        { given: context, text: importText },
      );
    });
}
