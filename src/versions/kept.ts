import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { attempt } from '../core/attempt.ts';
import { DAY_MS, HOUR_MS } from '../core/clock.ts';
import { shortHash } from '../core/hash.ts';
import { listOf, number, stored, text } from '../core/schema.ts';
import { statOf } from '../system/disk.ts';
import { namesIn } from '../system/glob.ts';
import { isRunning } from '../system/processes/is-running.ts';
import { readVersioned, writeVersioned } from '../system/versioned-file.ts';
import { versionsFolder } from './record.ts';
import type { UvEnvironment } from './uv-environment.ts';

const FORMAT = 1;
const NOTES = 'kept.json';
const IN_USE = /^in-use-(\d+)$/;
const MAX_LAUNCHES = 20;
/** How long the install that served last, and the one before it, stay unused. */
const KEPT_FOR_MS = [180 * DAY_MS, 30 * DAY_MS];

/** One install of a package with its dependencies. */
export interface Install {
  id: string;
  release: string;
  environment?: UvEnvironment;
  /** Puts into an empty folder all that it takes to start this install again. */
  save(folder: string): Promise<void>;
}

interface KeptNotes {
  release: string;
  /** Hashes of the arguments and variable names that it has served with. */
  launches: string[];
  startMs: number;
}

export interface KeptInstall extends KeptNotes {
  id: string;
  folder: string;
  usedAt: number;
}

const SCHEMA = stored<KeptNotes>({ release: text, launches: listOf(text), startMs: number });
const rootOf = (stateDir: string): string => join(versionsFolder(stateDir), 'kept');

/** The one that served last comes first. */
function keptIn(parent: string): KeptInstall[] {
  const found = namesIn(parent).flatMap((id) => {
    const [folder, file] = [join(parent, id), join(parent, id, NOTES)];
    const notes = id.startsWith('.') ? undefined : attempt(() => readVersioned(file, FORMAT, SCHEMA));
    return notes ? { ...notes, id, folder, usedAt: statOf(file)?.mtimeMs ?? 0 } : [];
  });
  return found.sort((a, b) => b.usedAt - a.usedAt);
}

const isInUse = (folder: string): boolean =>
  namesIn(folder).some((name) => IN_USE.test(name) && isRunning(Number(name.replace(IN_USE, '$1'))));

/** Deletes what no server will go back to, and what a relay left half copied. */
async function prune(stateDir: string): Promise<void> {
  const now = Date.now();
  for (const parent of namesIn(rootOf(stateDir)).map((name) => join(rootOf(stateDir), name))) {
    const stale = keptIn(parent).filter(
      ({ usedAt, folder }, age) => now - usedAt >= (KEPT_FOR_MS[age] ?? -Infinity) && !isInUse(folder),
    );
    const unfinished = namesIn(parent)
      .flatMap((name) => (name.startsWith('.') ? join(parent, name) : []))
      .filter((folder) => now - (statOf(folder)?.mtimeMs ?? now) > HOUR_MS);
    const doomed = [...stale.map(({ folder }) => folder), ...unfinished];
    for (const folder of doomed) await rm(folder, { recursive: true, force: true });
    if (doomed.length > 0) await rmdir(parent).catch(() => {});
  }
}

/** The installs that one server has run, kept apart from the runner's cache, where a new release may take their place. */
export class KeptInstalls {
  private readonly parent: string;

  /** `key` tells the server and where its package comes from. */
  constructor(
    private readonly stateDir: string,
    key: unknown,
  ) {
    this.parent = join(rootOf(stateDir), shortHash(key));
  }

  list(): KeptInstall[] {
    return keptIn(this.parent);
  }

  /** Keeps an install, or notes that a kept one has served again. */
  async keep({ id, release, save }: Install, launches: readonly string[], startMs: number): Promise<void> {
    const known = this.list().find((kept) => kept.id === id);
    if (known) return this.served(known, launches, startMs);
    const unfinished = join(this.parent, `.${id}-${process.pid}`);
    try {
      mkdirSync(this.parent, { recursive: true, mode: 0o700 });
      // Another start in this process may be at it already.
      mkdirSync(unfinished);
    } catch {
      return;
    }
    try {
      await save(unfinished);
      writeVersioned(join(unfinished, NOTES), FORMAT, { release, launches, startMs });
      renameSync(unfinished, join(this.parent, id));
    } finally {
      await rm(unfinished, { recursive: true, force: true });
    }
    await prune(this.stateDir);
  }

  async served(kept: KeptInstall, launches: readonly string[], startMs: number): Promise<void> {
    const all = [...new Set([...launches, ...kept.launches])].slice(0, MAX_LAUNCHES);
    const isNews = launches.some((launch) => !kept.launches.includes(launch)) || this.list()[0]?.id !== kept.id;
    if (!isNews && Date.now() - kept.usedAt < DAY_MS) return;
    writeVersioned(join(kept.folder, NOTES), FORMAT, { release: kept.release, launches: all, startMs });
    await prune(this.stateDir);
  }

  /** A server reads its files for as long as it runs, so they stay while this process lives. */
  hold({ folder }: KeptInstall): void {
    attempt(() => writeFileSync(join(folder, `in-use-${process.pid}`), '', { mode: 0o600 }));
  }
}
