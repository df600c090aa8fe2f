import { type FSWatcher, lstatSync, readdirSync, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attempt } from '../../core/attempt.ts';
import { messageOf } from '../../core/errors.ts';
import { shortHash } from '../../core/hash.ts';
import { ancestors, isFile, statOf } from '../../system/disk.ts';
import { isWithin } from '../../system/folders.ts';
import { counts, type WatchTargets } from './targets.ts';

/** Each takes a watch on Linux and a handle elsewhere, which the user's editor needs too. */
const MAX_FOLDERS = 500;
const NOT_SOURCE = /^(?:\..*|node_modules|__pycache__|(?:site|dist)-packages|vendor|target|coverage|.*\.egg-info)$/;

export interface TreeListener {
  /** `before` is the file's last stamp, which is undefined for a new one. */
  changed(file: string, before: string | undefined): void;
  trouble(problem: string): void;
}

/**
 * Tells of each file that is written, replaced, made or removed under some paths. It watches folders, since a file that
 * is saved by renaming is a new file, and each by itself, since Node's recursive watch on Linux cannot leave any out.
 */
export class WatchedTree {
  private readonly folders = new Map<string, FSWatcher>();
  private readonly stamps = new Map<string, string>();
  /** For each root, the nearest folder above it that exists, where it is seen to come and go. */
  private readonly anchors = new Map<string, FSWatcher | undefined>();
  private isReporting = false;

  constructor(
    readonly targets: WatchTargets,
    private readonly listener: TreeListener,
  ) {
    for (const root of targets.roots) this.anchor(root);
    this.isReporting = true;
  }

  /** Differs whenever a watched file does. */
  get fingerprint(): string {
    return shortHash([...this.stamps].sort());
  }

  stampOf(file: string): string | undefined {
    return this.stamps.get(file);
  }

  close(): void {
    for (const watcher of [...this.folders.values(), ...this.anchors.values()]) watcher?.close();
  }

  private open(folder: string, heard: (name: string | null, isRenamed: boolean) => void): FSWatcher | undefined {
    try {
      // Windows reports a folder's removal as an error, and the folder above it tells of that too.
      return watch(folder, { persistent: false }, (event, name) => heard(name, event === 'rename')).on(
        'error',
        () => {},
      );
    } catch (error) {
      if (statOf(folder)) this.listener.trouble(`A folder cannot be watched: ${messageOf(error)}`);
      return undefined;
    }
  }

  private anchor(root: string): void {
    const chain = ancestors(root);
    const index = chain.findIndex((path, at) => at > 0 && statOf(path)?.isDirectory());
    const [folder, next = root] = [chain[index], chain[index - 1]];
    const heard = (name: string | null, isRenamed: boolean): void => {
      if (name !== null && name !== basename(next) && basename(name) !== basename(folder ?? '')) return;
      if (isRenamed || name === null) this.anchor(root);
      else if (!this.folders.has(root)) this.visit(root);
    };
    // Closed first, as a second watcher of a path shares the first one's, which may be of a folder that is gone.
    this.anchors.get(root)?.close();
    this.anchors.set(root, folder === undefined ? undefined : this.open(folder, heard));
    // The next folder may have been made before the watcher was there to see it.
    if (next !== root && statOf(next)?.isDirectory()) this.anchor(root);
    else this.visit(root);
  }

  /** Brings all that is known of a path up to date. Nearer folders come first, in case the limit is met. */
  private visit(start: string): void {
    const gone = new Set([start]);
    if (this.folders.has(start)) {
      for (const file of this.stamps.keys()) if (isWithin(file, start)) gone.add(file);
      for (const [folder, watcher] of this.folders) {
        if (!isWithin(folder, start)) continue;
        watcher.close();
        this.folders.delete(folder);
      }
    }
    const paths = new Set([start, ...this.targets.roots.filter((root) => isWithin(root, start))]);
    for (const path of paths) {
      const isRoot = this.targets.roots.includes(path);
      const stats = attempt(() => lstatSync(path));
      if (stats?.isDirectory()) {
        if (isRoot || this.isSource(path)) for (const name of this.enter(path)) paths.add(join(path, name));
      } else if (stats && (isRoot || counts(path, this.targets))) {
        gone.delete(path);
        this.note(path, `${stats.ino}:${stats.size}:${stats.mtimeMs}`);
      }
    }
    for (const file of gone) this.note(file, undefined);
  }

  private isSource(folder: string): boolean {
    if (NOT_SOURCE.test(basename(folder)) || this.targets.shallow.includes(dirname(folder))) return false;
    return !isFile(join(folder, 'pyvenv.cfg')) && !statOf(join(folder, 'conda-meta'));
  }

  private enter(folder: string): string[] {
    if (this.folders.size >= MAX_FOLDERS) {
      this.listener.trouble(`Only ${MAX_FOLDERS} folders are watched. List the ones that matter in "watch".`);
      return [];
    }
    const watcher = this.open(folder, (name, isRenamed) => {
      const path = name === null || name === folder ? folder : join(folder, name);
      // Windows tells of a folder whenever something in it is written.
      if (isRenamed || name === null || !this.folders.has(path)) this.visit(path);
    });
    if (!watcher) return [];
    this.folders.set(folder, watcher);
    return attempt(() => readdirSync(folder)) ?? [];
  }

  private note(file: string, stamp: string | undefined): void {
    const before = this.stamps.get(file);
    if (stamp === before) return;
    if (stamp === undefined) this.stamps.delete(file);
    else this.stamps.set(file, stamp);
    if (this.isReporting) this.listener.changed(file, before);
  }
}
