import type { Database } from 'better-sqlite3';
import { DAY_MS } from '../core/clock.ts';
import { MIB } from '../core/limits.ts';
import type { HistoryPolicy } from '../core/settings.ts';

/** Samples only feed charts, and would otherwise crowd out events. */
const SAMPLE_DAYS = 2;
/** Each pass is short, since the relay that runs it also carries messages. */
const ROWS_A_PASS = 500;
const MAX_PASSES = 20;
/** The write-ahead log and the next batch need room under the cap too. */
const FILL = 0.9;

/** For each server's name: this many calls, and this many lines of stderr. */
const MAX_LINES = 2000;

export function capLines(database: Database, name: string, kind: string): void {
  const latest = 'SELECT id FROM lines WHERE name = @name AND kind = @kind ORDER BY id DESC';
  database
    .prepare(`DELETE FROM lines WHERE name = @name AND kind = @kind AND id <= (${latest} LIMIT 1 OFFSET ${MAX_LINES})`)
    .run({ name, kind });
}

function usedBytes(database: Database): number {
  const pragma = (name: string): number => Number(database.pragma(name, { simple: true }));
  return (pragma('page_count') - pragma('freelist_count')) * pragma('page_size');
}

/** Deletes what is too old, and then the oldest rows until the log is under its size. */
export function prune(database: Database, { maxDays, maxMegabytes }: HistoryPolicy, now: number): void {
  const cutoff = now - maxDays * DAY_MS;
  database.prepare('DELETE FROM events WHERE time < ?').run(cutoff);
  // Lines are written in time order, so the old ones end at the first that is new enough.
  const firstKept = 'SELECT id FROM lines WHERE time >= ? ORDER BY id LIMIT 1';
  database.prepare(`DELETE FROM lines WHERE id < coalesce((${firstKept}), 1e18)`).run(cutoff);
  // Calls are counted by the day, and a row's time is its day's start.
  database.prepare('DELETE FROM calls WHERE time < ?').run(cutoff - DAY_MS);
  database.prepare('DELETE FROM samples WHERE time < ?').run(Math.max(cutoff, now - SAMPLE_DAYS * DAY_MS));

  for (let pass = 0; pass < MAX_PASSES && usedBytes(database) > maxMegabytes * MIB * FILL; pass++) {
    const oldest = (table: string): string =>
      `DELETE FROM ${table} WHERE rowid IN (SELECT rowid FROM ${table} ORDER BY rowid
         LIMIT min(${ROWS_A_PASS}, (SELECT (coalesce(max(rowid) - min(rowid), 0) + 10) / 10 FROM ${table})))`;
    // Lines go first, so that a chatty server cannot push out the record of another's crash.
    const deleted =
      database.prepare(oldest('lines')).run().changes ||
      database.prepare(oldest('events')).run().changes + database.prepare(oldest('samples')).run().changes;
    if (deleted === 0) database.exec('DELETE FROM calls WHERE time = (SELECT min(time) FROM calls)');
  }
  database.pragma('incremental_vacuum');
}
