import { dirname } from 'node:path';

/** What the server was doing when a file changed. `start` includes the end of the process before it. */
export type Activity = 'start' | 'call' | 'rest' | 'down';

/**
 * A file that changes at the same moment of several starts in a row, or of several calls of one tool, is written by
 * them. So is data that changes in more of them, at whatever moment. Until then each change may be a save, and counts.
 */
const IN_A_ROW = { code: 3, data: 2, dataAtAnyMoment: 3, sameToMs: 300 };
/** Of a server that gives each of its outputs a new name. */
const MAX_MADE_FILES = 1000;
/** Nobody saves one file for this long with no pause. Once that is seen, it takes a longer pause to end it. */
const CEASELESS = { forMs: 3000, gapMs: 300, endsAfterMs: 5000 };
/** After this many restarts with no call, another that follows the same pattern may be the server's doing. */
const UNCALLED_RESTARTS = 3;
const PATTERN = { withinMs: 10_000, sameToMs: 1000 };

export interface FileWrite {
  file: string;
  /** It is code, or the user named it. */
  isSource: boolean;
  isNew: boolean;
  activity: Activity;
  now: number;
}

/** The starts of a server, or the calls of one of its tools. */
class Occasions {
  private count = 0;
  private readonly streaks = new Map<string, { count: number; ageMs: number; inStep: number; length: number }>();
  beganAt = 0;

  begin(now: number): void {
    this.count++;
    this.beganAt = now;
    for (const [key, { count }] of this.streaks) if (count < this.count - 1) this.streaks.delete(key);
  }

  /** In how many of them in a row this has changed, and in how many of those at the same moment. */
  streakOf(subject: string, now: number): { inStep: number; length: number } {
    const { count } = this;
    const last = this.streaks.get(subject);
    if (last?.count === count) return last;
    const ageMs = now - this.beganAt;
    const inStep = last && Math.abs(ageMs - last.ageMs) < IN_A_ROW.sameToMs ? last.inStep + 1 : 1;
    const streak = { count, ageMs, inStep, length: (last?.length ?? 0) + 1 };
    this.streaks.set(subject, streak);
    return streak;
  }
}

/** Tells the server's own writes from its author's by when they come, since no system says who wrote a file. */
export class OwnWrites {
  private readonly starts = new Occasions();
  private readonly callsByTool = new Map<string, Occasions>();
  private calls = new Occasions();
  /** The data files that were made during a start or a call. */
  private readonly made = new Set<string>();
  private uncalled = 0;
  private lastAgeMs = Number.NEGATIVE_INFINITY;
  private readonly runs = new Map<string, { since: number; last: number }>();

  started(now: number): void {
    this.starts.begin(now);
    for (const [file, { last }] of this.runs) if (now - last > CEASELESS.endsAfterMs) this.runs.delete(file);
  }

  restarting(now: number): void {
    this.lastAgeMs = now - this.starts.beganAt;
    this.uncalled++;
  }

  called(tool: string, now: number): void {
    this.uncalled = 0;
    this.calls = this.callsByTool.get(tool) ?? new Occasions();
    this.callsByTool.set(tool, this.calls);
    this.calls.begin(now);
  }

  /** The files that a server makes in one folder count as one, since each may have a new name. */
  subjectOf(file: string): string {
    return this.made.has(file) ? `new files in ${dirname(file)}` : file;
  }

  isOwn(write: FileWrite): boolean {
    const { file, isSource, isNew, activity, now } = write;
    if (activity === 'down') {
      // With no process to write it, this is a save, and the restarts so far were no loop.
      this.uncalled = 0;
      return false;
    }
    if (this.isCeaseless(write)) return true;
    if (activity === 'rest') return false;
    if (isSource) return activity === 'start' && this.starts.streakOf(file, now).inStep >= IN_A_ROW.code;
    if (isNew) {
      const [oldest = file] = this.made.add(file);
      if (this.made.size > MAX_MADE_FILES) this.made.delete(oldest);
    }
    const { inStep, length } = (activity === 'start' ? this.starts : this.calls).streakOf(this.subjectOf(file), now);
    return inStep >= IN_A_ROW.data || length >= IN_A_ROW.dataAtAnyMoment;
  }

  /** Whether a restart now could be one turn of a loop. It then waits for a call, which no loop makes. */
  mayLoop(isSource: boolean, now: number): boolean {
    const ageMs = now - this.starts.beganAt;
    const fitsPattern = ageMs < PATTERN.withinMs || Math.abs(ageMs - this.lastAgeMs) < PATTERN.sameToMs;
    return this.uncalled >= UNCALLED_RESTARTS && (fitsPattern || !isSource);
  }

  private isCeaseless({ file, now }: FileWrite): boolean {
    const { since: began = now, last = now } = this.runs.get(file) ?? {};
    const pauseMs = last - began >= CEASELESS.forMs ? CEASELESS.endsAfterMs : CEASELESS.gapMs;
    const since = now - last <= pauseMs ? began : now;
    this.runs.set(file, { since, last: now });
    return now - since >= CEASELESS.forMs;
  }
}
