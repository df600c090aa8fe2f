/** What the server was doing when a file changed. `start` includes the end of the process before it. */
export type Activity = 'start' | 'call' | 'rest' | 'down';

/** Code that changes at the same moment of several starts in a row is written by them. */
const EACH_START = { inARow: 3, sameToMs: 300 };
/** Nobody saves one file for this long with no pause. Once that is seen, it takes a longer pause to end it. */
const CEASELESS = { forMs: 3000, gapMs: 300, endsAfterMs: 5000 };
/** After this many restarts with no call, another that follows the same pattern may be the server's doing. */
const UNCALLED_RESTARTS = 3;
const PATTERN = { withinMs: 10_000, sameToMs: 1000 };

export interface FileWrite {
  file: string;
  /** It is code, or the user named it. */
  isSource: boolean;
  activity: Activity;
  now: number;
}

/** Tells the server's own writes from its author's by when they come, since no system says who wrote a file. */
export class OwnWrites {
  private process = 0;
  private startedAt = 0;
  private startedFor: readonly string[] = [];
  private uncalled = 0;
  private lastAgeMs = Number.NEGATIVE_INFINITY;
  private readonly streaks = new Map<string, { process: number; ageMs: number; length: number }>();
  private readonly runs = new Map<string, { since: number; last: number }>();

  started(now: number): void {
    this.process++;
    this.startedAt = now;
    for (const [key, { process }] of this.streaks) if (process < this.process - 1) this.streaks.delete(key);
    for (const [file, { last }] of this.runs) if (now - last > CEASELESS.endsAfterMs) this.runs.delete(file);
  }

  restartingFor(files: readonly string[], now: number): void {
    this.startedFor = files;
    this.lastAgeMs = now - this.startedAt;
    this.uncalled++;
  }

  called(): void {
    this.uncalled = 0;
  }

  isOwn(write: FileWrite): boolean {
    const { file, isSource, activity } = write;
    if (activity === 'down') {
      // With no process to write it, this is a save, and the restarts so far were no loop.
      this.uncalled = 0;
      return false;
    }
    // The second of two quick saves falls in the start that the first one caused.
    const mayBeSave = isSource || (activity === 'start' && this.startedFor.includes(file));
    if (activity !== 'rest' && !mayBeSave) return true;
    return this.isCeaseless(write) || (activity === 'start' && this.streakOf(write) >= EACH_START.inARow);
  }

  /** Whether a restart now could be one turn of a loop. It then waits for a call, which no loop makes. */
  mayLoop(isSource: boolean, now: number): boolean {
    const ageMs = now - this.startedAt;
    const fitsPattern = ageMs < PATTERN.withinMs || Math.abs(ageMs - this.lastAgeMs) < PATTERN.sameToMs;
    return this.uncalled >= UNCALLED_RESTARTS && (fitsPattern || !isSource);
  }

  private streakOf({ file, now }: FileWrite): number {
    const { process } = this;
    const last = this.streaks.get(file);
    if (last?.process === process) return last.length;
    const ageMs = now - this.startedAt;
    const length = last && Math.abs(ageMs - last.ageMs) < EACH_START.sameToMs ? last.length + 1 : 1;
    this.streaks.set(file, { process, ageMs, length });
    return length;
  }

  private isCeaseless({ file, now }: FileWrite): boolean {
    const { since: began = now, last = now } = this.runs.get(file) ?? {};
    const pauseMs = last - began >= CEASELESS.forMs ? CEASELESS.endsAfterMs : CEASELESS.gapMs;
    const since = now - last <= pauseMs ? began : now;
    this.runs.set(file, { since, last: now });
    return now - since >= CEASELESS.forMs;
  }
}
