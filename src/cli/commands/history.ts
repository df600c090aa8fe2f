import { setTimeout as sleep } from 'node:timers/promises';
import { forPeople } from '../../core/diagnosis.ts';
import { printable } from '../../core/text.ts';
import { DEFAULT_EVENTS, history } from '../../operations/supervision/history.ts';
import { eventText, historyText } from '../../views/history.ts';
import type { Quote } from '../../views/layout.ts';
import type { CliCommand } from '../command.ts';
import { positiveInteger } from '../options.ts';
import { colors, say } from '../output.ts';

const FOLLOW_EVERY_MS = 500;

const indent: Quote = (_label, text) => colors.dim(printable(text).replace(/^/gm, '    '));

export function define(command: CliCommand): void {
  command
    .description("show a server's events, exit details and stderr")
    .examples('history files', 'history files --follow')
    .scopeOptions()
    .argument('<name>')
    .option('-n, --limit <count>', 'how many of the latest events', positiveInteger, DEFAULT_EVENTS)
    .option('-f, --follow', 'keep printing new events; with --json, one a line')
    .jsonOption()
    .action(async (name: string, options: { limit: number; follow?: boolean }) => {
      const context = command.context();
      const first = await history(context, { name, ...command.scope(), limit: options.limit });
      if (!options.follow) return command.show(first, (shown) => historyText(shown, indent));
      for (let { events } = first, afterId = 0; ; await sleep(FOLLOW_EVERY_MS)) {
        for (const event of events)
          say(command.wantsJson ? JSON.stringify(event) : forPeople(eventText(event, indent)));
        afterId = Math.max(afterId, ...events.map(({ id }) => id));
        ({ events } = await history({ ...context, caller: {} }, { ...first.server, afterId, limit: 10_000 }));
      }
    });
}
