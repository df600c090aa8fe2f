import { join } from 'node:path';
import { shortHash } from '../core/hash.ts';
import { listOf, number, type Schema, stored, text } from '../core/schema.ts';
import type { ProcessIdentity } from '../system/processes/row.ts';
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

const SCHEMAS: { [Kind in keyof Records]: Schema<Records[Kind]> } = {
  run: stored({ at: number, cause: text, processes: listOf(stored({ pid: number, started: text })) }),
  failure: stored({ at: number, reason: text }),
  proof: stored({ at: number, fingerprint: text }),
  stop: stored({ at: number }),
};

/** What we keep about one service. Each record is a file of its own, so that no writer overwrites another's news. */
export class ServiceRecords {
  readonly folder: string;
  readonly logFile: string;

  constructor(stateDir: string, name: string) {
    const stem = name.replace(/[^\w-]/g, '_').slice(0, 40);
    this.folder = join(stateDir, 'services', `${stem}-${shortHash(name).slice(0, 8)}`);
    this.logFile = join(this.folder, 'output.log');
  }

  read<Kind extends keyof Records>(kind: Kind): Records[Kind] | undefined {
    return readVersioned(join(this.folder, `${kind}.json`), VERSION, SCHEMAS[kind]);
  }

  write<Kind extends keyof Records>(kind: Kind, record: Records[Kind]): void {
    writeVersioned(join(this.folder, `${kind}.json`), VERSION, record);
  }

  readLog(): string {
    return readConfigText(this.logFile) ?? '';
  }

  writeLog(log: string): void {
    replaceFile(this.logFile, log, { mode: 0o600 });
  }
}
