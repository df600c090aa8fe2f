import type { Database } from 'better-sqlite3';
import { DAY_MS } from '../core/clock.ts';
import type { ServerIdentity } from '../core/servers.ts';
import type { FinishedCall, Sample, ServerEvent } from './events.ts';
import type { StoredLine } from './pending-lines.ts';
import { capLines } from './prune.ts';

/** What is kept while the log cannot be written. */
const MAX_ROWS = 500;
const MAX_TOOL_NAME_LENGTH = 200;

interface CallTotals {
  count: number;
  errors: number;
  totalMs: number;
  maxMs: number;
}

/** What one relay has yet to write, in bounded memory. */
export class Batch {
  private events: (ServerEvent & { time: number })[] = [];
  private samples: (Sample & { time: number })[] = [];
  private lines: StoredLine[] = [];
  private readonly calls = new Map<string, CallTotals>();

  get isEmpty(): boolean {
    return this.events.length + this.samples.length + this.lines.length + this.calls.size === 0;
  }

  addEvent(event: ServerEvent, time: number): void {
    if (this.events.push({ ...event, time }) > MAX_ROWS) this.events.shift();
  }

  addSample(sample: Sample, time: number): void {
    if (this.samples.push({ ...sample, time }) > MAX_ROWS) this.samples.shift();
  }

  addLines(lines: readonly StoredLine[]): void {
    this.lines = [...this.lines, ...lines].slice(-2 * MAX_ROWS);
  }

  addCall({ tool, ms, ok }: FinishedCall): void {
    let totals = this.calls.get(tool);
    if (!totals) {
      if (this.calls.size >= MAX_ROWS || tool.length > MAX_TOOL_NAME_LENGTH) return;
      totals = { count: 0, errors: 0, totalMs: 0, maxMs: 0 };
      this.calls.set(tool, totals);
    }
    totals.count++;
    totals.errors += Number(!ok);
    totals.totalMs += ms;
    totals.maxMs = Math.max(totals.maxMs, ms);
  }

  /** Writes all of it and forgets it, or throws and keeps it. */
  writeTo(database: Database, { name, client, project }: ServerIdentity, relay: string, now: number): void {
    const who = [name, client ?? '', project ?? ''];
    const addEvent = database.prepare(
      'INSERT INTO events (name, client, project, relay, time, type, detail) VALUES (?, ?, ?, ?, ?, ?, ?)',
    );
    const addSample = database.prepare(
      'INSERT INTO samples (name, client, project, relay, time, latency_ms, memory_bytes) VALUES (?, ?, ?, ?, ?, ?, ?)',
    );
    const addCalls = database.prepare(
      `INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
         count = count + excluded.count, errors = errors + excluded.errors,
         total_ms = total_ms + excluded.total_ms, max_ms = max(max_ms, excluded.max_ms)`,
    );
    const addLine = database.prepare(
      'INSERT INTO lines (name, client, project, relay, time, kind, ok, tool, text, detail) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
    );
    const write = database.transaction(() => {
      for (const { time, kind, ok, tool, text, ...detail } of this.lines)
        addLine.run(...who, relay, time, kind, ok === null ? null : Number(ok), tool, text, JSON.stringify(detail));
      for (const kind of new Set(this.lines.map((line) => line.kind))) capLines(database, name, kind);
      for (const { time, type, ...detail } of this.events)
        addEvent.run(...who, relay, time, type, JSON.stringify({ ...detail, redaction: 2 }));
      for (const { time, latencyMs, memoryBytes } of this.samples)
        addSample.run(...who, relay, time, latencyMs, memoryBytes);
      for (const [tool, { count, errors, totalMs, maxMs }] of this.calls) {
        addCalls.run(...who, tool, now - (now % DAY_MS), count, errors, totalMs, maxMs);
      }
    });
    write.immediate();
    this.events = [];
    this.samples = [];
    this.lines = [];
    this.calls.clear();
  }
}
