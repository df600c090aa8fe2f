import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { forPeople } from '../../core/diagnosis.ts';
import { UsageError } from '../../core/errors.ts';
import { printable } from '../../core/text.ts';
import { serverConfigs } from '../../operations/supervision/config.ts';
import { DEFAULT_EVENTS, history } from '../../operations/supervision/history.ts';
import { acceptPins, type PinChange, pinChanges } from '../../servers/pins.ts';
import type { LoggedEvent } from '../../store/events.ts';
import { configsText } from '../../views/config.ts';
import { eventText, historyText } from '../../views/history.ts';
import type { Quote } from '../../views/quote.ts';
import { restartsText } from '../../views/restart.ts';
import { coloredDiff } from '../diff.ts';
import {
  type CommonOptions,
  contextOf,
  jsonOption,
  positiveInteger,
  selectorOf,
  show,
  withExamples,
  withSelector,
} from '../front.ts';
import { showStatus } from '../status.ts';
import { colors } from '../table.ts';
import { addLogsCommand } from './logs.ts';

const FOLLOW_EVERY_MS = 500;

const indent: Quote = (_label, text) => colors.dim(printable(text).replace(/^/gm, '    '));

function addStatus(program: Command): void {
  const status = withSelector(
    program.command('status').argument('[name]').description('show the live state of every server'),
  )
    .option('--watch', 'keep it up to date')
    .addOption(jsonOption())
    .action((name: string | undefined, options: CommonOptions & { watch?: boolean }, command: Command) =>
      showStatus(contextOf(command), { ...options, name }),
    );
  withExamples(status, 'status', 'status --watch', 'status --client claude-code --json');

  const config = withSelector(
    program.command('config').argument('[name]').description('show how servers are launched, and which entry wins'),
  )
    .addOption(jsonOption())
    .action(async (name: string | undefined, options: CommonOptions, command: Command) =>
      show(options, await serverConfigs(contextOf(command), { ...options, name }), configsText),
    );
  withExamples(config, 'config', 'config files --json');
}

function addRestart(program: Command): void {
  const restart = withSelector(
    program.command('restart').argument('[name]').description("replace a client's own copy of a server"),
  )
    .option('--all', 'every supervised server')
    .option('--force', 'even if it is healthy')
    .option('--all-windows', 'in every window that runs it')
    .addOption(jsonOption())
    .action(
      async (
        name: string | undefined,
        options: CommonOptions & { all?: boolean; force?: boolean; allWindows?: boolean },
        command: Command,
      ) => {
        const { all = false, client, project } = options;
        if (all === (name !== undefined)) throw new UsageError("Give a server's name, or --all.");
        const context = contextOf(command);
        const { restartAll, restartServer } = await import('../../operations/supervision/restart.ts');
        const result = await (name === undefined
          ? restartAll(context, { client, project }, options)
          : restartServer(context, selectorOf(name, options), options));
        show(options, result, restartsText);
        if (!result.ok) process.exitCode = 1;
      },
    );
  withExamples(restart, 'restart files', 'restart files --force --client cursor', 'restart --all');
}

function addHistory(program: Command): void {
  const command = withSelector(
    program.command('history').argument('<name>').description("show a server's events, exit details and stderr"),
  )
    .option('-n, --limit <count>', 'how many of the latest events', positiveInteger, DEFAULT_EVENTS)
    .option('-f, --follow', 'keep printing new events; with --json, one a line')
    .addOption(jsonOption())
    .action(async (name: string, options: CommonOptions & { limit: number; follow?: boolean }, self: Command) => {
      const context = contextOf(self);
      const first = await history(context, { ...selectorOf(name, options), limit: options.limit });
      if (!options.follow) return show(options, first, (shown) => historyText(shown, indent));
      const line = (event: LoggedEvent): string =>
        options.json ? JSON.stringify(event) : forPeople(eventText(event, indent));
      for (let { events } = first, afterId = 0; ; await sleep(FOLLOW_EVERY_MS)) {
        for (const event of events) process.stdout.write(`${line(event)}\n`);
        afterId = Math.max(afterId, ...events.map(({ id }) => id));
        ({ events } = await history({ ...context, caller: {} }, { ...first.server, afterId, limit: 10_000 }));
      }
    });
  withExamples(command, 'history files', 'history files --follow');
}

function addPin(program: Command): void {
  const pin = withSelector(
    program
      .command('pin')
      .argument('[name]')
      .description("accept a server's changed tools; without a name, show all changes"),
  )
    .option('--show', 'only show what has changed')
    .addOption(jsonOption())
    .action(async (name: string | undefined, options: CommonOptions & { show?: boolean }, command: Command) => {
      const context = contextOf(command);
      const accepting = name !== undefined && !options.show;
      const changes = await (accepting
        ? acceptPins(context, selectorOf(name, options))
        : pinChanges(context, { ...options, name }));
      const describe = ({ name: server, summary, diff }: PinChange): string =>
        `${accepting ? 'Accepted for ' : ''}${server}: ${summary}\n${coloredDiff(diff)}`;
      show(
        options,
        { accepted: accepting, changes },
        (shown) => shown.changes.map(describe).join('\n\n') || 'Nothing differs from what is pinned.',
      );
    });
  withExamples(pin, 'pin', 'pin files --show', 'pin files');
}

export function addSupervisionCommands(program: Command): void {
  for (const add of [addStatus, addRestart, addHistory, addLogsCommand, addPin]) add(program);
}
