import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { shortHash } from '../core/hash.ts';
import type { ProcessIdentity } from '../system/processes/host-processes.ts';
import { replaceFile } from '../system/replace.ts';
import { readConfigText } from '../system/text-file.ts';
import { readVersioned, writeVersioned } from '../system/versioned-file.ts';

const VERSION = 1;

/** Times are milliseconds since 1970. */
interface Records {
  /** The latest start. */
  run: { at: number; cause: string; processes: ProcessIdentity[] };
  /** The latest start that failed. */
  failure: { at: number; reason: string };
  /** The latest start from cold that ended with the probe passing. */
  proof: { at: number; fingerprint: string };
  /** The latest stop, which calls off the starts that were asked for before it. */
  stop: { at: number };
}

/** What we keep about one service. Each record is a file of its own, so that no writer overwrites another's news. */
export class ServiceRecords {
  readonly folder: string;
  readonly logFile: string;

  constructor(stateDir: string, name: string) {
    this.folder = join(
      stateDir,
      'services',
      `${name.replace(/[^\w-]/g, '_').slice(0, 40)}-${shortHash(name).slice(0, 8)}`,
    );
    this.logFile = join(this.folder, 'output.log');
  }

  prepare(): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  read<Kind extends keyof Records>(kind: Kind): Records[Kind] | undefined {
    return readVersioned<Records[Kind]>(join(this.folder, `${kind}.json`), VERSION);
  }

  write<Kind extends keyof Records>(kind: Kind, record: Records[Kind]): void {
    writeVersioned(join(this.folder, `${kind}.json`), VERSION, record);
  }

  readLog(): string {
    return readConfigText(this.logFile) ?? '';
  }

  writeLog(text: string): void {
    replaceFile(this.logFile, text, { mode: 0o600 });
  }
}
