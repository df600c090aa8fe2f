import { join } from 'node:path';
import { attempt } from '../core/attempt.ts';
import { shortHash } from '../core/hash.ts';
import { listOf, nullable, stored, text } from '../core/schema.ts';
import { readVersioned, writeVersioned } from '../system/versioned-file.ts';
import type { PackageCommand } from './command.ts';

const FORMAT = 1;
export const MAX_REMEMBERED = 10;

/** A release that could not start where the one before it could. Redacted. */
export interface FailedRelease {
  /** As the entry asks for the package. */
  spec: string;
  /** Null where it could not even be installed. */
  release: string | null;
  /** Tells it from a later install of that version, with other dependencies. */
  install: string | null;
  /** The version that runs in its place, and the id of that kept install. */
  runs: string;
  kept: string;
  reason: string;
  /** ISO 8601. */
  time: string;
  /** Hashes of the arguments and variable names that it failed with. With others, it is tried again. */
  launches: string[];
}

/** What is known of the versions of one server's package. */
export interface VersionRecord {
  /** Those that have served, the latest first. */
  ran: string[];
  failed: FailedRelease | null;
}

const RECORD = stored<VersionRecord>({
  ran: listOf(text),
  failed: nullable(
    stored<FailedRelease>({
      spec: text,
      release: nullable(text),
      install: nullable(text),
      runs: text,
      kept: text,
      reason: text,
      time: text,
      launches: listOf(text),
    }),
  ),
});
const NOTHING: VersionRecord = { ran: [], failed: null };

export const versionsFolder = (stateDir: string): string => join(stateDir, 'versions');

/** The file of one server's package. Neither reading nor writing it may cost a start, so neither throws. */
export class VersionLog {
  private readonly file: string;

  constructor(
    stateDir: string,
    server: string,
    private readonly called: PackageCommand,
  ) {
    this.file = join(versionsFolder(stateDir), `${shortHash([server, called.kind, called.name])}.json`);
  }

  read(): VersionRecord {
    return attempt(() => readVersioned(this.file, FORMAT, RECORD)) ?? NOTHING;
  }

  /** The release that this very command is kept from. */
  get failed(): FailedRelease | null {
    const { failed } = this.read();
    return failed?.spec === this.called.spec && failed.launches.length > 0 ? failed : null;
  }

  /** `versions` have served, the latest first. A `failed` that is left out stays as it is. */
  note(versions: readonly string[], failed?: FailedRelease | null): void {
    attempt(() => {
      const before = readVersioned(this.file, FORMAT, RECORD) ?? NOTHING;
      const ran = [...new Set([...versions, ...before.ran])].slice(0, MAX_REMEMBERED);
      const after = { ...before, ran, ...(failed !== undefined && { failed }) };
      if (JSON.stringify(after) !== JSON.stringify(before)) writeVersioned(this.file, FORMAT, after);
    });
  }
}

export function describeFailed(name: string, { release, runs, reason }: FailedRelease): string {
  const which = release === null ? 'The latest release' : `Version ${release}`;
  const outcome = release === runs ? ' with its latest dependencies, so its earlier install' : `, so ${runs}`;
  return `${which} of ${name} cannot start${outcome} runs until the next release. ${reason}`;
}
