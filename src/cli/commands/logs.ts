import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { printable } from '../../core/text.ts';
import { DEFAULT_LINES, type LogsQuery, logs } from '../../operations/supervision/logs.ts';
import { lineText, logsText } from '../../views/logs.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption, positiveInteger, selectorOf, withSelector } from '../options.ts';
import { say, show } from '../output.ts';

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
    for (const line of latest.lines) say(options.json ? JSON.stringify(line) : printable(lineText(line)));
    latest = await logs({ ...context, caller: {} }, { ...server, ...filter, after: latest.cursor, limit: 10_000 });
  }
}

export function define(command: Command): void {
  describe(
    command,
    "show a server's calls and stderr, across restarts",
    'logs files',
    'logs github --failed',
    'logs db --grep timeout --follow',
  );
  withSelector(command)
    .argument('<name>')
    .option('--calls', 'only calls')
    .option('--failed', 'only calls that failed')
    .option('--grep <text>', 'only lines that hold this text, in any case')
    .option('-n, --limit <count>', 'how many of the latest lines', positiveInteger, DEFAULT_LINES)
    .option('-f, --follow', 'keep printing new lines; with --json, one a line')
    .addOption(jsonOption())
    .action(showLogs);
}
