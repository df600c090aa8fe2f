import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { forPeople } from '../../core/diagnosis.ts';
import { printable } from '../../core/text.ts';
import { DEFAULT_EVENTS, history } from '../../operations/supervision/history.ts';
import { eventText, historyText } from '../../views/history.ts';
import type { Quote } from '../../views/quote.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption, positiveInteger, selectorOf, withSelector } from '../options.ts';
import { colors, say, show } from '../output.ts';

const FOLLOW_EVERY_MS = 500;

const indent: Quote = (_label, text) => colors.dim(printable(text).replace(/^/gm, '    '));

export function define(command: Command): void {
  describe(command, "show a server's events, exit details and stderr", 'history files', 'history files --follow');
  withSelector(command)
    .argument('<name>')
    .option('-n, --limit <count>', 'how many of the latest events', positiveInteger, DEFAULT_EVENTS)
    .option('-f, --follow', 'keep printing new events; with --json, one a line')
    .addOption(jsonOption())
    .action(async (name: string, options: CommonOptions & { limit: number; follow?: boolean }) => {
      const context = contextOf(command);
      const first = await history(context, { ...selectorOf(name, options), limit: options.limit });
      if (!options.follow) return show(options, first, (shown) => historyText(shown, indent));
      for (let { events } = first, afterId = 0; ; await sleep(FOLLOW_EVERY_MS)) {
        for (const event of events) say(options.json ? JSON.stringify(event) : forPeople(eventText(event, indent)));
        afterId = Math.max(afterId, ...events.map(({ id }) => id));
        ({ events } = await history({ ...context, caller: {} }, { ...first.server, afterId, limit: 10_000 }));
      }
    });
}
