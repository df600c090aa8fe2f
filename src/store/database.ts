import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import type { Database } from 'better-sqlite3';
import { codeOf, UserError } from '../core/errors.ts';
import { requireSqlite } from './addon.ts';

/** Each entry brings the schema from the version of its index to the next. Released entries never change. */
const MIGRATIONS = [
  `CREATE TABLE events (
     id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL,
     name TEXT NOT NULL, client TEXT NOT NULL, project TEXT NOT NULL, relay TEXT NOT NULL,
     type TEXT NOT NULL, detail TEXT NOT NULL);
   CREATE INDEX events_by_name ON events (name, id);
   CREATE INDEX events_by_time ON events (time);
   CREATE TABLE calls (
     name TEXT NOT NULL, client TEXT NOT NULL, project TEXT NOT NULL, tool TEXT NOT NULL, time INTEGER NOT NULL,
     count INTEGER NOT NULL, errors INTEGER NOT NULL, total_ms REAL NOT NULL, max_ms REAL NOT NULL,
     PRIMARY KEY (name, client, project, tool, time)) WITHOUT ROWID;
   CREATE TABLE samples (
     time INTEGER NOT NULL, name TEXT NOT NULL, client TEXT NOT NULL, project TEXT NOT NULL, relay TEXT NOT NULL,
     latency_ms REAL, memory_bytes INTEGER);
   CREATE INDEX samples_by_name ON samples (name, time);
   CREATE INDEX samples_by_time ON samples (time);`,
];

/**
 * Tables that older relays neither write nor mind. They come without a new version, which those relays would refuse
 * while they are still running.
 */
const ADDITIONS = `CREATE TABLE IF NOT EXISTS lines (
     id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL,
     name TEXT NOT NULL, client TEXT NOT NULL, project TEXT NOT NULL, relay TEXT NOT NULL,
     kind TEXT NOT NULL, ok INTEGER, tool TEXT, text TEXT NOT NULL, detail TEXT NOT NULL);
   CREATE INDEX IF NOT EXISTS lines_by_name ON lines (name, kind, id);`;

const WAL_BYTES = 4 * 1024 * 1024;

export function databaseFile(stateDir: string): string {
  return join(stateDir, 'events.db');
}

function migrate(database: Database): void {
  const version = (): number => Number(database.pragma('user_version', { simple: true }));
  if (version() > MIGRATIONS.length) {
    throw new UserError(`${database.name} has format ${version()}, from a newer mcp-manager.`);
  }
  if (version() === MIGRATIONS.length) return;
  database.pragma('auto_vacuum = INCREMENTAL');
  database.pragma('journal_mode = WAL');
  const upgrade = database.transaction(() => {
    for (const statements of MIGRATIONS.slice(version())) database.exec(statements);
    database.pragma(`user_version = ${MIGRATIONS.length}`);
  });
  upgrade.immediate();
}

/** Opens the event log, making or upgrading it as needed. `waitMs` is how long a statement may wait for a lock. */
export function openDatabase(stateDir: string, waitMs: number): Database {
  const Sqlite = requireSqlite();
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  // SQLite would make it readable by all, and gives its side files the same mode.
  if (!existsSync(databaseFile(stateDir))) closeSync(openSync(databaseFile(stateDir), 'a', 0o600));
  const database = new Sqlite(databaseFile(stateDir), { timeout: waitMs });
  try {
    migrate(database);
    database.exec(ADDITIONS);
    database.exec(`PRAGMA synchronous = NORMAL; PRAGMA cache_size = -256; PRAGMA journal_size_limit = ${WAL_BYTES}`);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

export function isLocked(error: unknown): boolean {
  return /^SQLITE_(?:BUSY|LOCKED|PROTOCOL)/.test(codeOf(error) ?? '');
}
