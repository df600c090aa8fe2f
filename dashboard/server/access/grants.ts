import { createHmac, randomBytes, randomUUID } from 'node:crypto';
import { rmSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ensureToken } from '../../../src/config/token.ts';
import { attempt } from '../../../src/core/attempt.ts';
import { unlessRefused } from '../../../src/core/errors.ts';
import { number, stored } from '../../../src/core/schema.ts';
import { readVersioned, readVersionedFolder, writeVersioned } from '../../../src/system/versioned-file.ts';
import type { BrowserGrant } from '../../shared/unlock.ts';
import { accessFolder } from './folder.ts';

const VERSION = 1;
const LINK = stored<{ expiresAt: number }>({ expiresAt: number });
const BROWSER = stored<{ unlockedAt: number }>({ unlockedAt: number });

/**
 * The unused links and the unlocked browsers of one port. Each is a file of its own, so any manager honours it and none
 * needs a lock. No file holds a secret: names and keys are derived from the dashboard's token, and end with it.
 */
export class Grants {
  constructor(
    readonly stateDir: string,
    readonly port: number,
  ) {}

  /** What a one-time link carries. */
  issueTicket(lifeMs: number): string {
    const { records } = readVersionedFolder(accessFolder(this.stateDir, this.port), VERSION, LINK, 'link-');
    for (const { file, record } of records) if (record.expiresAt < Date.now()) rmSync(file, { force: true });
    const ticket = randomBytes(24).toString('base64url');
    writeVersioned(this.fileOf('link', ticket), VERSION, { expiresAt: Date.now() + lifeMs });
    return ticket;
  }

  /** Ends a ticket, and says whether it was still good. Of two callers, only one can delete its file. */
  spend(ticket: string): boolean {
    const file = this.fileOf('link', ticket);
    const spent = attempt(() => {
      const link = readVersioned(file, VERSION, LINK);
      unlinkSync(file);
      return link;
    });
    return spent !== undefined && Date.now() <= spent.expiresAt;
  }

  /** A browser that is unlocked already keeps its id, so that one Lock ends all that it was given. */
  unlock(known?: string): BrowserGrant {
    const id = known !== undefined && this.secretOf(known) ? known : randomUUID();
    writeVersioned(this.fileOf('browser', id), VERSION, { unlockedAt: Date.now() });
    return { id, secret: this.derived('key', id) };
  }

  /** Undefined unless that browser is unlocked. */
  secretOf(id: string): string | undefined {
    return unlessRefused(() => readVersioned(this.fileOf('browser', id), VERSION, BROWSER)) && this.derived('key', id);
  }

  lock(id: string): void {
    rmSync(this.fileOf('browser', id), { force: true });
  }

  private fileOf(kind: 'link' | 'browser', name: string): string {
    return join(accessFolder(this.stateDir, this.port), `${kind}-${this.derived(kind, name).slice(0, 32)}.json`);
  }

  private derived(purpose: string, name: string): string {
    const token = ensureToken(this.stateDir, 'dashboard');
    return createHmac('sha256', token).update(`${purpose}\n${this.port}\n${name}`).digest('hex');
  }
}

/** Locks every browser and ends every unused link, on one port or on all. */
export function lockAll(stateDir: string, port?: number): void {
  rmSync(accessFolder(stateDir, port), { recursive: true, force: true, maxRetries: 3 });
}
