import { createInterface } from 'node:readline';
import { printLink } from '../../../dashboard/server/access/link.ts';
import { DashboardHost } from '../../../dashboard/server/host.ts';
import { prepareStateDir } from '../../config/load.ts';
import { homeArgs } from '../../config/paths.ts';
import { messageOf } from '../../core/errors.ts';
import { commandLine, printable } from '../../core/text.ts';
import { EXAMPLE_NAME, type RunningExample, runExample } from '../../example/run.ts';
import { status } from '../../operations/supervision/status.ts';
import type { Context } from '../../servers/context.ts';
import { noteSurroundings } from '../../servers/surroundings.ts';
import { mainScript } from '../../system/bundles.ts';
import { signalled } from '../../system/signals.ts';
import { withoutSpaces } from '../../system/windows/short-path.ts';
import type { CliCommand } from '../command.ts';
import { managerParts } from '../manager-parts.ts';
import { colors, say, showText } from '../output.ts';
import { coloredStatus } from './status.ts';

function sayNextSteps(context: Context): void {
  const ours = (...argv: string[]): string[] => [
    withoutSpaces(process.execPath),
    mainScript(),
    ...argv,
    ...homeArgs(context),
  ];
  say(`\nGive Claude Code the manager's tools:`);
  say(
    colors.bold(`  ${commandLine(['claude', 'mcp', 'add', '--scope', 'user', 'mcp-manager', '--', ...ours('serve')])}`),
  );
  say('Or be guided through that, for any client, and through supervising your servers:');
  say(colors.bold(`  ${commandLine(ours('setup'))}\n`));
}

function crashOnEnter(example: RunningExample): void {
  const crash = async (): Promise<void> => {
    say(`The failed call, as an assistant would read it:\n${colors.dim(printable(await example.call('crash')))}`);
    say(`\nThe next call, on the same connection: ${printable(await example.call('pid'))}`);
  };
  let last = Promise.resolve();
  createInterface({ input: process.stdin }).on('line', () => {
    last = last.then(crash).catch((error) => say(messageOf(error)));
  });
}

/** The first look at the product: this machine's servers, the dashboard, and what to do next. */
async function start(context: Context): Promise<void> {
  const stopped = signalled();
  prepareStateDir(context.stateDir);
  noteSurroundings(context);
  const example = (await status(context)).servers.length === 0 ? await runExample(context) : undefined;
  if (example)
    say(`This machine has no MCP servers yet, so here is "${EXAMPLE_NAME}", which is ours and only for show.\n`);
  showText(await status(context), coloredStatus);
  sayNextSteps(context);

  const host = new DashboardHost(context, { loadApp: managerParts.dashboard });
  await host.open();
  await printLink(host).catch((error) => say(messageOf(error)));
  if (example) {
    say('Press Enter to crash the example, or kill its pid, and watch it come back.');
    crashOnEnter(example);
  }
  say('Ctrl+C stops.');
  await stopped;
  await Promise.all([host.close(), example?.close()]);
  process.exit();
}

export function define(command: CliCommand): void {
  command
    .description("a first look: this machine's servers, the dashboard, and what to do next")
    .examples('start')
    .action(() => start(command.context()));
}
