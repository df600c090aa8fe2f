import type { Database } from 'better-sqlite3';
import { messageOf } from '../core/errors.ts';
import type { Redactor } from '../core/redaction/redactor.ts';
import type { ServerIdentity } from '../core/servers.ts';
import type { HistoryPolicy } from '../core/settings.ts';
import { Batch } from './batch.ts';
import { fileIdentity, isCorruption, padIndex, setAside } from './damage.ts';
import { isLocked, openDatabase } from './database.ts';
import type { FinishedCall, Recorder, Sample, ServerEvent } from './events.ts';
import { LINE_WAIT_MS, PendingLines } from './pending-lines.ts';
import { prune } from './prune.ts';

const EVENT_DELAY_MS = 250;
const CALL_DELAY_MS = 2000;
const RETRY_MS = { locked: 200, broken: 10_000 };
/** Other writers hold the lock for a moment all the time. Only this many refusals in a row are worth a word. */
const PATIENCE = 10;
const PRUNE_EVERY_MS = 60_000;
const PRUNE_EVERY_EVENTS = 50;
const CLOSING_WAIT_MS = 500;
/** A quiet relay lets go of the log, as its hold on a deleted one would keep others from making the next. */
const KEEP_OPEN_MS = 10_000;

export interface WriterOptions {
  stateDir: string;
  relay: string;
  policy: HistoryPolicy;
  /** Read at each write, as a client names itself only in its first request. */
  identity(): ServerIdentity;
  /** For calls and stderr. Events arrive redacted. */
  redactor: Redactor;
  /** Whether calls are stored with their arguments and results. */
  isTraced(): boolean;
  warn(problem: string): void;
}

/** Writes one relay's records in batches, on a timer and never waiting for a lock, so that no message waits for it. */
export class EventWriter implements Recorder {
  private readonly batch = new Batch();
  private readonly lines = new PendingLines();
  private closing = false;
  private database: Database | undefined;
  private openedFile: number | undefined;
  private timer: NodeJS.Timeout | undefined;
  private idleTimer: NodeJS.Timeout | undefined;
  private dueAt = Number.POSITIVE_INFINITY;
  private refusals = 0;
  private prunedAt = 0;
  private eventsSincePrune = 0;

  constructor(private readonly options: WriterOptions) {}

  event(event: ServerEvent): void {
    this.batch.addEvent(event, Date.now());
    this.eventsSincePrune++;
    this.schedule(EVENT_DELAY_MS);
  }

  call(call: FinishedCall): void {
    this.batch.addCall(call);
    this.lines.addCall(call, this.options.isTraced(), Date.now());
    if (!this.timer) this.schedule(CALL_DELAY_MS);
  }

  stderr(chunk: Buffer): void {
    this.lines.addStderr(chunk, Date.now());
    if (!this.timer) this.schedule(CALL_DELAY_MS);
  }

  /** Stored among the server's stderr. */
  serverLine(text: string): void {
    this.lines.addLine(text, Date.now());
    if (!this.timer) this.schedule(CALL_DELAY_MS);
  }

  sample(sample: Sample): void {
    this.batch.addSample(sample, Date.now());
    this.schedule(CALL_DELAY_MS);
  }

  /** Writes what is pending, if the log can be written within `waitMs`. Never throws. */
  flush(waitMs = 0): void {
    try {
      this.write(waitMs);
    } catch (error) {
      this.recover(error);
    }
  }

  /** Writes what is pending and lets go of the log. False where something is left to write. */
  release(): boolean {
    this.flush();
    this.disconnect();
    return this.batch.isEmpty && this.lines.isEmpty;
  }

  close(waitMs = CLOSING_WAIT_MS): void {
    this.closing = true;
    this.flush(waitMs);
    clearTimeout(this.timer);
    this.disconnect();
  }

  private schedule(delayMs: number): void {
    if (Date.now() + delayMs >= this.dueAt) return;
    this.dueAt = Date.now() + delayMs;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.dueAt = Number.POSITIVE_INFINITY;
      this.flush();
    }, delayMs).unref();
  }

  private write(waitMs: number): void {
    const { stateDir, relay, policy, identity, redactor } = this.options;
    this.batch.addLines(this.lines.take(redactor, this.closing ? Number.POSITIVE_INFINITY : Date.now()));
    if (!this.lines.isEmpty) this.schedule(LINE_WAIT_MS);
    if (this.batch.isEmpty) return;
    if (this.database && (padIndex(stateDir) || this.openedFile !== fileIdentity(stateDir))) this.disconnect();
    if (!this.database) {
      this.openedFile = fileIdentity(stateDir);
      this.database = openDatabase(stateDir, waitMs);
      this.openedFile ??= fileIdentity(stateDir);
      this.idleTimer = setTimeout(() => this.disconnect(), KEEP_OPEN_MS).unref();
    }
    this.idleTimer?.refresh();
    this.database.pragma(`busy_timeout = ${waitMs}`);
    const now = Date.now();
    this.batch.writeTo(this.database, identity(), relay, now);
    this.refusals = 0;
    if (now - this.prunedAt < PRUNE_EVERY_MS && this.eventsSincePrune < PRUNE_EVERY_EVENTS) return;
    prune(this.database, policy, now);
    this.prunedAt = now;
    this.eventsSincePrune = 0;
  }

  private recover(error: unknown): void {
    if (isLocked(error)) {
      if (++this.refusals === PATIENCE) this.warn('it is locked');
      this.schedule(RETRY_MS.locked * (1 + Math.random()));
      return;
    }
    this.disconnect();
    const replaced = isCorruption(error) && setAside(this.options.stateDir, this.openedFile);
    this.warn(replaced ? 'it was corrupt, and has been set aside for a new one' : messageOf(error));
    this.schedule(replaced ? EVENT_DELAY_MS : RETRY_MS.broken);
  }

  private disconnect(): void {
    if (!this.database) return;
    clearTimeout(this.idleTimer);
    padIndex(this.options.stateDir);
    this.database.close();
    this.database = undefined;
  }

  private warn(reason: string): void {
    this.options.warn(`The event log could not be written: ${reason}`);
  }
}
