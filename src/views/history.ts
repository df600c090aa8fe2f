import { oneLine, printable } from '../core/text.ts';
import type { History } from '../operations/supervision/history.ts';
import { stderrExcerpt } from '../relay/routing/server-failure.ts';
import type { LoggedEvent } from '../store/events.ts';
import { joinLines, type Quote } from './layout.ts';

export function eventText(event: LoggedEvent, quote: Quote): string {
  const { time, type, message = '', pid, diagnosis, stderr, diff } = event;
  const head = `${time} ${type}${pid === undefined ? '' : ` (pid ${pid})`}`;
  if (type === 'stray-output') return `${head}\n${quote('stdout', message)}`;
  const excerpt = stderrExcerpt(stderr ?? '', diagnosis?.evidence);
  return joinLines(
    `${head}: ${oneLine(message)}`,
    diagnosis && `  Cause (${diagnosis.cause}): ${oneLine(diagnosis.summary)}`,
    diagnosis?.fix && `  Fix: ${oneLine(diagnosis.fix)}`,
    excerpt && quote('stderr', excerpt),
    diff && quote('diff', printable(diff)),
  );
}

/** A failure that comes again is explained once, at its latest. */
export function withoutRepeats(events: readonly LoggedEvent[]): LoggedEvent[] {
  const latest = new Map(events.map((event) => [event.diagnosis?.summary, event]));
  return events.map((event) =>
    !event.diagnosis || latest.get(event.diagnosis.summary) === event
      ? event
      : { ...event, message: `${event.message} The cause is as below.`, diagnosis: undefined, stderr: null },
  );
}

export function historyText({ server, events, more, tools, supervised }: History, quote: Quote): string {
  const name = oneLine(server.name);
  if (!supervised)
    return `"${name}" is not supervised, so we have no history of it. Diagnosing it reads its client's own log.`;
  const explained = withoutRepeats(events).map((event) => eventText(event, quote));
  const calls = tools
    .slice(0, 10)
    .map((use) => `${oneLine(use.tool)} ${use.calls}× (${use.errors} failed, mean ${use.meanMs} ms)`);
  return joinLines(
    events.length === 0 && `No events for "${name}".`,
    more && `The latest ${events.length} events; raise the limit for older ones.`,
    explained.join('\n'),
    calls.length > 0 && `Calls: ${calls.join(', ')}`,
  );
}
