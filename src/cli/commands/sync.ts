import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { text as readStream } from 'node:stream/consumers';
import { type Command, Option } from 'commander';
import { ownCommand } from '../../config/own-command.ts';
import { UserError } from '../../core/errors.ts';
import { printable } from '../../core/text.ts';
import type { WrapRequest } from '../../operations/sync/launcher-check.ts';
import type { Plan } from '../../sync/engine/plan.ts';
import { readConfigText } from '../../system/text-file.ts';
import { type NextSteps, noticeLines, planText, undoText, uninstallText } from '../../views/sync.ts';
import { coloredDiff } from '../diff.ts';
import { commaList, contextOf, jsonOption, show, withExamples } from '../front.ts';
import { syncedOption } from '../synced-option.ts';

interface Options {
  client?: string[];
  project?: string;
  write?: boolean;
  dryRun?: boolean;
  force?: boolean;
  withSecrets?: boolean;
  includeSynced?: boolean;
  from?: string;
  format?: string;
  json?: boolean;
}

const nextSteps = (write: string): NextSteps => ({ write, undo: `\`${ownCommand('undo')}\` reverses it.` });
const untilWrite = (): NextSteps => nextSteps('Add --write to make these changes.');
const dryRun = (): NextSteps => nextSteps('Leave out --dry-run to make these changes.');

const requestOf = (names: string[], { client, project, write, includeSynced }: Options): WrapRequest => ({
  names,
  clients: client,
  project,
  write,
  // Naming a project asks for its files, committed or not.
  synced: includeSynced ? 'all' : project === undefined ? undefined : 'project',
});

function showPlan<P extends Plan>(
  { json }: Options,
  plan: P,
  render = (shown: P): string => planText(shown, untilWrite()),
): void {
  show({ json }, plan, (shown) => coloredDiff(render(shown)));
  if (!plan.ok) process.exitCode = 1;
}

/** A command that previews until --write. */
function previewing(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .argument('[names...]', 'only these servers')
    .option('--client <id>', 'only this client; repeat it or use commas for several', commaList)
    .option('--write', 'make the changes; without it they are only shown')
    .addOption(jsonOption());
}

/** A command that acts at once. It takes --write too, for those used to the others. */
function acting(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .option('--dry-run', 'only show the changes')
    .addOption(new Option('--write').conflicts('dryRun').hideHelp())
    .addOption(jsonOption());
}

function withProject(command: Command): Command {
  return command.option('--project <dir>', "include this project's files, which are often committed", (dir) =>
    resolve(dir),
  );
}

async function readDocument(from: string): Promise<string> {
  const text = from === '-' ? await readStream(process.stdin) : readConfigText(from);
  if (text === undefined) throw new UserError(`There is no file ${from}.`);
  return text;
}

function addAdoption(program: Command): void {
  const adopting = withProject(
    previewing(program, 'adopt', "put the relay in front of your clients' servers, in place"),
  ).addOption(syncedOption());
  withExamples(
    adopting,
    'adopt',
    'adopt --write',
    'adopt files --client cursor --write',
    'adopt --project . --write',
  ).action(async (names: string[], options: Options) => {
    const { adopt } = await import('../../operations/sync/adopt.ts');
    showPlan(options, await adopt(contextOf(adopting), requestOf(names, options)));
  });
  const releasing = withProject(previewing(program, 'release', 'take the relay out of adopted entries'));
  withExamples(releasing, 'release --write', 'release files --client cursor --write').action(
    async (names: string[], options: Options) => {
      const { release } = await import('../../operations/sync/adopt.ts');
      showPlan(options, await release(contextOf(releasing), requestOf(names, options)));
    },
  );
}

function addImport(program: Command): void {
  const command = withProject(
    previewing(program, 'import', 'add to the inventory what clients have, or what a document holds'),
  )
    .option('--from <file>', "a config in any client's format; - is stdin. --client then says who gets its servers")
    .option('-y, --yes', 'also import project servers that no client has approved');
  withExamples(command, 'import', 'import github --client cursor --write', 'import --from snippet.json --write').action(
    async (names: string[], options: Options) => {
      const { importServers } = await import('../../operations/sync/import.ts');
      const path = names.find((name) => name === '-' || (/\.(?:jsonc?|toml|ya?ml)$/.test(name) && existsSync(name)));
      const from = options.from ?? path;
      const request = requestOf(
        names.filter((name) => name !== from),
        options,
      );
      const document = from === undefined ? undefined : await readDocument(from);
      // Naming a document on the command line is the user's own yes to it.
      const context = { ...contextOf(command), ...(from && { confirm: async () => 'yes' as const }) };
      showPlan(options, await importServers(context, { ...request, document }));
    },
  );
}

function addApply(program: Command): void {
  const command = previewing(program, 'apply', "write the inventory into each client's own config")
    .option('--force', 'overwrite our entries that were edited by hand, and a foreign entry that is named')
    .addOption(syncedOption())
    .option('--with-secrets', 'copy secrets into entries that are written without the relay')
    .option('-y, --yes', 'also preview a client that starts its servers when asked for them');
  withExamples(command, 'apply', 'apply --write', 'apply github --client codex --write').action(
    async (names: string[], options: Options) => {
      const { apply } = await import('../../operations/sync/apply.ts');
      const { force, withSecrets } = options;
      showPlan(options, await apply(contextOf(command), { ...requestOf(names, options), force, withSecrets }));
    },
  );
}

function addExport(program: Command): void {
  const command = program
    .command('export')
    .description("print the inventory as a config in any client's format")
    .argument('[names...]', 'only these servers')
    .option('--format <id>', "json (mcpServers), or a client's id such as vscode or codex", 'json')
    .option('--with-secrets', 'print the values of secrets instead of references')
    .addOption(jsonOption());
  withExamples(command, 'export', 'export github --format codex', 'export --format vscode > .vscode/mcp.json').action(
    async (names: string[], options: Options) => {
      const { exportConfig } = await import('../../operations/sync/export.ts');
      const exported = exportConfig(contextOf(command), { ...options, names });
      show({ json: options.json }, exported, ({ text }) => text.trimEnd());
      for (const line of options.json ? [] : noticeLines(exported.notices))
        process.stderr.write(`${printable(line)}\n`);
      if (!exported.ok) process.exitCode = 1;
    },
  );
}

function addReversals(program: Command): void {
  const undoing = acting(program, 'undo', 'reverse the last adopt, release, import, apply, setup or uninstall');
  withExamples(undoing, 'undo --dry-run', 'undo').action(async (options: Options) => {
    const { undo } = await import('../../operations/sync/undo.ts');
    showPlan(options, await undo(contextOf(undoing), { write: !options.dryRun }), (plan) => undoText(plan, dryRun()));
  });
  const removing = acting(program, 'uninstall', 'make every client work without mcp-manager, and remove the launcher')
    .option('-y, --yes', "agree to copy the secrets that servers need into their clients' files")
    .option('--force', 'remove the entries that a client cannot run without mcp-manager');
  withExamples(removing, 'uninstall --dry-run', 'uninstall').action(async (options: Options) => {
    const { uninstall } = await import('../../operations/sync/uninstall.ts');
    const context = contextOf(removing);
    const plan = await uninstall(context, { write: !options.dryRun, force: options.force });
    showPlan(options, plan, (shown) => uninstallText(shown, dryRun(), context.stateDir));
  });
}

export function addSyncCommands(program: Command): void {
  addAdoption(program);
  addImport(program);
  addApply(program);
  addExport(program);
  addReversals(program);
}
