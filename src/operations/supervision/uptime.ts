import type { EventType } from '../../store/events.ts';
import type { EventMark } from '../../store/reader.ts';

type Condition = 'up' | 'degraded' | 'down' | 'off';

/** `shaky`: it dropped or was degraded, but was not down for most of the slot. `off`: nothing ran it. */
export type UptimeSlot = 'up' | 'shaky' | 'down' | 'off';

export interface Uptime {
  /** Oldest first. */
  slots: UptimeSlot[];
  /** Of the time in which it was wanted, the part in which it was not down. Null where there is no such time. */
  share: number | null;
}

export interface Period {
  /** Milliseconds since 1970. */
  from: number;
  to: number;
  slots: number;
}

type Transition = Pick<EventMark, 'relay' | 'type' | 'time'>;

const CONDITION_AFTER: Partial<Record<EventType, Condition>> = {
  connect: 'up',
  degraded: 'degraded',
  drop: 'down',
  hang: 'down',
  failed: 'down',
  idle: 'off',
  stop: 'off',
};

export const TRANSITIONS = Object.keys(CONDITION_AFTER) as EventType[];

interface Span {
  condition: Condition;
  from: number;
  to: number;
}

function spansOf(events: readonly Transition[], liveRelays: ReadonlySet<string>, now: number): Span[] {
  const latest = new Map<string, Span>();
  return events.map(({ relay, type, time: from }) => {
    const previous = latest.get(relay);
    if (previous) previous.to = from;
    // A relay that was killed logged no end, so nothing is claimed past its last event.
    const span = { condition: CONDITION_AFTER[type] ?? 'off', from, to: liveRelays.has(relay) ? now : from };
    latest.set(relay, span);
    return span;
  });
}

/** How a server fared over a period, from its transitions, oldest first. */
export function uptimeOf(events: readonly Transition[], liveRelays: ReadonlySet<string>, period: Period): Uptime {
  const slotMs = (period.to - period.from) / period.slots;
  const slotAt = (time: number): number => Math.floor((time - period.from) / slotMs);
  const tallies = Array.from({ length: period.slots }, () => ({ wantedMs: 0, downMs: 0, troubled: false }));
  const spans = spansOf(events, liveRelays, period.to);
  for (const { condition, from, to } of spans) {
    if (condition === 'off' || to < period.from) continue;
    const first = Math.max(slotAt(from), 0);
    for (const [offset, tally] of tallies.slice(first, slotAt(to) + 1).entries()) {
      const start = period.from + (first + offset) * slotMs;
      const overlap = Math.min(to, start + slotMs) - Math.max(from, start);
      tally.wantedMs += overlap;
      tally.downMs += condition === 'down' ? overlap : 0;
      tally.troubled ||= condition !== 'up';
    }
  }
  const isDownNow = spans.some(({ condition, to }) => condition === 'down' && to === period.to);
  const slots = tallies.map(({ wantedMs, downMs, troubled }, index): UptimeSlot => {
    if (isDownNow && index === period.slots - 1) return 'down';
    if (troubled) return downMs * 2 >= wantedMs ? 'down' : 'shaky';
    return wantedMs > 0 ? 'up' : 'off';
  });
  const total = (field: 'wantedMs' | 'downMs'): number => tallies.reduce((sum, tally) => sum + tally[field], 0);
  return { slots, share: total('wantedMs') > 0 ? 1 - total('downMs') / total('wantedMs') : null };
}
