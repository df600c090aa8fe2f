import { setImmediate as otherWork } from 'node:timers/promises';
import { HOUR_MS } from '../../core/clock.ts';
import { groupBy } from '../../core/group-by.ts';
import { serverKey } from '../../core/server-key.ts';
import { isAbout } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import { isWindowId } from '../../servers/processes/client-windows.ts';
import type { Sample } from '../../store/events.ts';
import { type EventLog, type EventMark, type LoggedSample, readEventLog } from '../../store/reader.ts';
import type { StatusRow } from './status.ts';
import { type Period, TRANSITIONS, type Uptime, uptimeOf } from './uptime.ts';

const STRIP = { lengthMs: 24 * HOUR_MS, slots: 36 };
const SPARKLINE_POINTS = 30;
/** The state at the strip's start comes from `earlier` events. `most` bounds the cost of a crash loop. */
const EVENT_LIMITS = { earlier: 20, most: 5000 };

export interface Trend {
  /** The server's `serverKey`. */
  key: string;
  /** Over the last day. */
  uptime: Uptime;
  /** Over the last hour, oldest first. */
  latenciesMs: number[];
}

export interface Point extends Sample {
  /** Milliseconds since 1970. */
  time: number;
}

function mean(values: readonly (number | null)[]): number | null {
  const known = values.filter((value) => value !== null);
  return known.length === 0 ? null : known.reduce((sum, value) => sum + value, 0) / known.length;
}

/** One point for each step that has samples. */
export function averaged(samples: readonly LoggedSample[], stepMs: number): Point[] {
  const steps = groupBy(samples, ({ time }) => Math.floor(time / stepMs));
  return [...steps.values()].map((members) => ({
    time: Math.max(...members.map(({ time }) => time)),
    latencyMs: mean(members.map(({ latencyMs }) => latencyMs)),
    memoryBytes: mean(members.map(({ memoryBytes }) => memoryBytes)),
  }));
}

/** Oldest first. They reach further back for a connection whose state is older than that. */
function transitionsSince(log: EventLog, name: string, rows: readonly StatusRow[], since: number): EventMark[] {
  const unseen = new Set(rows.flatMap(({ relay, state }) => (state !== 'idle' && relay) || []));
  const marks: EventMark[] = [];
  let earlier = 0;
  for (const mark of log.marks(name, TRANSITIONS)) {
    // Of a copy without a relay only the drop is known, which would draw it as never up.
    if (isWindowId(mark.relay)) continue;
    marks.push(mark);
    unseen.delete(mark.relay);
    if (mark.time < since) earlier++;
    if (marks.length === EVENT_LIMITS.most || (earlier >= EVENT_LIMITS.earlier && unseen.size === 0)) break;
  }
  return marks.reverse();
}

function latenciesOf(samples: readonly LoggedSample[], events: readonly EventMark[]): number[] {
  const relays = new Set(events.map(({ relay }) => relay));
  const theirs = samples.filter(({ relay }) => relays.has(relay));
  return averaged(theirs, HOUR_MS / SPARKLINE_POINTS).flatMap(({ latencyMs }) => latencyMs ?? []);
}

function trendOf(log: EventLog, key: string, rows: readonly StatusRow[], period: Period): Trend[] {
  const name = rows[0]?.name ?? '';
  // A user-wide server's past is that of every project, also of those whose windows are closed now.
  const places = rows.map((row) => (row.scope === 'user' ? { ...row, project: null } : row));
  const events = transitionsSince(log, name, rows, period.from).filter((event) =>
    places.some((who) => isAbout(who, event)),
  );
  if (events.length === 0) return [];
  const live = new Set(rows.flatMap(({ relay }) => relay ?? []));
  const samples = log.samples({ name }, period.to - HOUR_MS);
  return [{ key, uptime: uptimeOf(events, live, period), latenciesMs: latenciesOf(samples, events) }];
}

/** The recent past of each of these servers that has one, over all its copies. It starts nothing. */
export function trends(context: Context, servers: readonly StatusRow[]): Promise<{ trends: Trend[] }> {
  const now = Date.now();
  const period = { from: now - STRIP.lengthMs, to: now, slots: STRIP.slots };
  return readEventLog(context.stateDir, async (log) => {
    const found: Trend[] = [];
    for (const [key, rows] of groupBy(servers, serverKey)) {
      found.push(...trendOf(log, key, rows, period));
      // SQLite blocks, and this process also answers tool calls and carries the gateway.
      await otherWork();
    }
    return { trends: found };
  });
}
