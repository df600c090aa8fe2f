import { type FSWatcher, type Stats, watch } from 'node:fs';
import { basename, dirname } from 'node:path';
import { hasSameStamp, statOf } from './disk.ts';

/** Editors save in several steps, and only the last is worth reading. */
const SETTLE_MS = 50;

/** Tells of changes to one file: for certain when asked, and by itself once it is watched. It never polls. */
export class FileChanges {
  isWatched = false;
  private seen: { stats: Stats | undefined } | undefined;
  private isChecked = false;
  private watcher: FSWatcher | undefined;
  private settling: NodeJS.Timeout | undefined;

  constructor(
    private readonly file: string,
    private readonly changed: () => void,
  ) {}

  /** Costs one `stat` for all that is asked in one go. The first check counts as a change. */
  check(): void {
    if (this.isChecked) return;
    this.isChecked = true;
    // Each call pays for this, and queueMicrotask costs several times as much.
    void Promise.resolve().then(() => {
      this.isChecked = false;
    });
    const stats = statOf(this.file);
    if (this.seen && hasSameStamp(stats, this.seen.stats)) return;
    this.seen = { stats };
    this.changed();
  }

  watch(): void {
    if (this.isWatched) return;
    this.isWatched = true;
    this.openWatcher();
  }

  /** The file itself where there is one, since its folder may be busy. Without a watcher, `check` still notices. */
  private openWatcher(): void {
    const previous = this.watcher;
    const open = (path: string, only?: string): FSWatcher | undefined => {
      try {
        const heard = (_event: string, name: string | null): void => {
          if (only === undefined || name === only) this.settle();
        };
        return watch(path, { persistent: false }, heard).on('error', () => this.settle());
      } catch {
        return undefined;
      }
    };
    this.watcher = open(this.file) ?? open(dirname(this.file), basename(this.file));
    previous?.close();
  }

  private settle(): void {
    this.settling ??= setTimeout(() => {
      this.settling = undefined;
      // A file that was saved by renaming another over it is no longer the one that is watched.
      this.openWatcher();
      this.seen = undefined;
      this.check();
    }, SETTLE_MS).unref();
  }
}
