import { setTimeout as sleep } from 'node:timers/promises';
import { printable } from '../../core/text.ts';
import { DEFAULT_LINES, type LogsQuery, logs } from '../../operations/supervision/logs.ts';
import { lineText, logsText } from '../../views/logs.ts';
import type { CliCommand } from '../command.ts';
import { positiveInteger } from '../options.ts';
import { say } from '../output.ts';

const FOLLOW_EVERY_MS = 500;

interface LogsOptions extends Pick<LogsQuery, 'failed' | 'grep' | 'limit'> {
  calls?: boolean;
  follow?: boolean;
}

async function showLogs(name: string, options: LogsOptions, command: CliCommand): Promise<void> {
  const context = command.context();
  const { calls, failed, grep, limit } = options;
  const filter = { kind: calls ? ('call' as const) : undefined, failed, grep };
  let latest = await logs(context, { name, ...command.scope(), ...filter, limit });
  if (!options.follow) return command.show(latest, (shown) => logsText(shown, (text) => text));
  if (latest.note) context.progress(latest.note);
  for (const { server } = latest; ; await sleep(FOLLOW_EVERY_MS)) {
    for (const line of latest.lines) say(command.wantsJson ? JSON.stringify(line) : printable(lineText(line)));
    latest = await logs({ ...context, caller: {} }, { ...server, ...filter, after: latest.cursor, limit: 10_000 });
  }
}

export function define(command: CliCommand): void {
  command
    .description("show a server's calls and stderr, across restarts")
    .examples('logs files', 'logs github --failed', 'logs db --grep timeout --follow')
    .scopeOptions()
    .argument('<name>')
    .option('--calls', 'only calls')
    .option('--failed', 'only calls that failed')
    .option('--grep <text>', 'only lines that hold this text, in any case')
    .option('-n, --limit <count>', 'how many of the latest lines', positiveInteger, DEFAULT_LINES)
    .option('-f, --follow', 'keep printing new lines; with --json, one a line')
    .jsonOption()
    .action(showLogs);
}
