import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { printable } from '../../core/text.ts';
import { DEFAULT_LINES, type LogsQuery, logs } from '../../operations/supervision/logs.ts';
import { lineText, logsText } from '../../views/logs.ts';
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

const FOLLOW_EVERY_MS = 500;

interface LogsOptions extends CommonOptions, Pick<LogsQuery, 'failed' | 'grep' | 'limit'> {
  calls?: boolean;
  follow?: boolean;
}

async function showLogs(name: string, options: LogsOptions, command: Command): Promise<void> {
  const context = contextOf(command);
  const { calls, failed, grep, limit } = options;
  const filter = { kind: calls ? ('call' as const) : undefined, failed, grep };
  let latest = await logs(context, { ...selectorOf(name, options), ...filter, limit });
  if (!options.follow) return show(options, latest, (shown) => logsText(shown, (text) => text));
  if (latest.note) context.progress(latest.note);
  for (const { server } = latest; ; await sleep(FOLLOW_EVERY_MS)) {
    for (const line of latest.lines)
      process.stdout.write(`${options.json ? JSON.stringify(line) : printable(lineText(line))}\n`);
    latest = await logs({ ...context, caller: {} }, { ...server, ...filter, after: latest.cursor, limit: 10_000 });
  }
}

export function addLogsCommand(program: Command): void {
  const command = withSelector(
    program.command('logs').argument('<name>').description("show a server's calls and stderr, across restarts"),
  )
    .option('--calls', 'only calls')
    .option('--failed', 'only calls that failed')
    .option('--grep <text>', 'only lines that hold this text, in any case')
    .option('-n, --limit <count>', 'how many of the latest lines', positiveInteger, DEFAULT_LINES)
    .option('-f, --follow', 'keep printing new lines; with --json, one a line')
    .addOption(jsonOption())
    .action(showLogs);
  withExamples(command, 'logs files', 'logs github --failed', 'logs db --grep timeout --follow');
}
