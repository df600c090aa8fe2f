import { existsSync } from 'node:fs';
import type { Database, Statement } from 'better-sqlite3';
import { messageOf, UserError } from '../core/errors.ts';
import { mapStrings } from '../core/json.ts';
import { maskOpaque } from '../core/redaction/patterns.ts';
import type { ServerIdentity, ServerSelector } from '../core/servers.ts';
import { fileIdentity, isCorruption, setAside } from './damage.ts';
import { databaseFile, openDatabase } from './database.ts';
import { EVENT_DETAIL, LINE_DETAIL, parseDetail } from './detail.ts';
import type { EventType, LoggedEvent, LogLine, Sample } from './events.ts';

const LOCK_WAIT_MS = 2000;

export interface EventQuery extends Partial<ServerSelector> {
  types?: readonly EventType[];
  relay?: string;
  /** Only events with a greater id. */
  afterId?: number;
  limit: number;
}

export interface LineQuery extends ServerSelector {
  kind?: LogLine['kind'];
  relay?: string;
  /** Only calls that failed. */
  failed?: boolean;
  /** Only lines with a greater id. */
  afterId?: number;
  /** Only lines with a smaller id. */
  beforeId?: number;
  limit?: number;
}

export interface LoggedLine extends LogLine, Omit<ServerIdentity, 'name'> {
  id: number;
  relay: string;
}

interface LineRow extends Omit<LoggedLine, 'time' | 'ok' | 'ms'> {
  time: number;
  ok: number | null;
  detail: string;
}

export interface ServerUsage extends ServerIdentity {
  calls: number;
}

export interface ToolUsage extends ServerUsage {
  tool: string;
  errors: number;
  meanMs: number;
  maxMs: number;
}

export interface LoggedSample extends Sample {
  relay: string;
  /** Milliseconds since 1970. */
  time: number;
}

/** An event without its detail, which is most of the cost of reading one. */
export interface EventMark extends Omit<ServerIdentity, 'name'> {
  /** Milliseconds since 1970. */
  time: number;
  relay: string;
  type: EventType;
}

interface EventRow extends EventMark {
  id: number;
  name: string;
  detail: string;
}

const CLIENT_AND_PROJECT = `nullif(client, '') AS client, nullif(project, '') AS project`;
const IDENTITY = `name, ${CLIENT_AND_PROJECT}`;
const OF_TYPES = 'type IN (SELECT value FROM json_each(?))';

type Condition = readonly [sql: string, value: string | number | undefined];

function toEvent({ time, detail, ...row }: EventRow): LoggedEvent {
  const { redaction, ...stored } = parseDetail(detail, EVENT_DETAIL) ?? { message: 'Its details cannot be read.' };
  // The first release knew fewer secrets, and the entry that would tell us which they were may be gone.
  const masked = redaction ? stored : mapStrings(stored, maskOpaque);
  return { ...row, time: new Date(time).toISOString(), exitCode: null, signal: null, stderr: null, ...masked };
}

/** Queries on the event log. Where there is no log yet, each finds nothing. */
export class EventLog {
  private readonly statements = new Map<string, Statement>();

  static readonly EMPTY = new EventLog(undefined);

  constructor(private readonly database: Database | undefined) {}

  /** The latest `limit` events that match, oldest first. */
  events(query: EventQuery): LoggedEvent[] {
    const rows = this.select<EventRow>(
      `id, time, ${IDENTITY}, relay, type, detail FROM events`,
      query,
      [
        [OF_TYPES, query.types && JSON.stringify(query.types)],
        ['relay = ?', query.relay],
        ['id > ?', query.afterId],
      ],
      `ORDER BY id DESC LIMIT ${Math.trunc(query.limit)}`,
    );
    return rows.map(toEvent).sort((a, b) => a.time.localeCompare(b.time) || a.id - b.id);
  }

  /** The latest `limit` calls and lines of stderr that match, oldest first. */
  lines(query: LineQuery): LoggedLine[] {
    const rows = this.select<LineRow>(
      `id, time, ${CLIENT_AND_PROJECT}, relay, kind, ok, tool, text, detail FROM lines`,
      query,
      [
        ['kind = ?', query.kind],
        ['relay = ?', query.relay],
        ['ok = ?', query.failed ? 0 : undefined],
        ['id > ?', query.afterId],
        ['id < ?', query.beforeId],
      ],
      `ORDER BY id DESC LIMIT ${Math.trunc(query.limit ?? -1)}`,
    );
    return rows
      .sort((a, b) => a.time - b.time || a.id - b.id)
      .map(({ time, ok, detail, ...row }) => ({
        time: new Date(time).toISOString(),
        ...row,
        ok: ok === null ? null : ok === 1,
        ...(parseDetail(detail, LINE_DETAIL) ?? { ms: null }),
      }));
  }

  /** How far back a server's lines of stderr go, in milliseconds since 1970. */
  firstStderr(selector: ServerSelector): number | undefined {
    const condition: Condition = ['kind = ?', 'stderr'];
    return this.select<{ time: number }>('time FROM lines', selector, [condition], 'ORDER BY id LIMIT 1')[0]?.time;
  }

  /** The latest first, each read only when it is asked for. */
  marks(name: string, types: readonly EventType[]): Iterable<EventMark> {
    const sql = `SELECT time, ${CLIENT_AND_PROJECT}, relay, type FROM events WHERE name = ? AND ${OF_TYPES} ORDER BY id DESC`;
    return this.prepared<EventMark>(sql)?.iterate(name, JSON.stringify(types)) ?? [];
  }

  /** Calls by server and tool, the most used first. */
  usage(selector: Partial<ServerSelector> = {}): ToolUsage[] {
    return this.select(
      `${IDENTITY}, tool, sum(count) AS calls, sum(errors) AS errors,
       round(sum(total_ms) / sum(count), 2) AS meanMs, round(max(max_ms), 2) AS maxMs FROM calls`,
      selector,
      [],
      'GROUP BY 1, 2, 3, 4 ORDER BY 5 DESC',
    );
  }

  callsByServer(): ServerUsage[] {
    return this.select(
      `${IDENTITY}, sum(count) AS calls FROM calls`,
      {},
      [],
      'GROUP BY calls.name, calls.client, calls.project',
    );
  }

  samples(selector: ServerSelector, since: number): LoggedSample[] {
    const columns = 'time, relay, latency_ms AS latencyMs, memory_bytes AS memoryBytes FROM samples';
    return this.select(columns, selector, [['time >= ?', since]], 'ORDER BY time');
  }

  /** When a relay first ran a server of this name, as far back as the log goes. */
  firstStart(name: string): number | undefined {
    const condition: Condition = ['type = ?', 'start'];
    return this.select<{ time: number }>('time FROM events', { name }, [condition], 'ORDER BY id LIMIT 1')[0]?.time;
  }

  /** Every name that has events. */
  names(): string[] {
    return this.select<{ name: string }>('DISTINCT name FROM events', {}, [], '').map(({ name }) => name);
  }

  private select<Row>(what: string, selector: Partial<ServerSelector>, more: Condition[], ending: string): Row[] {
    const all: Condition[] = [
      ['name = ?', selector.name],
      ['client = ?', selector.client],
      ['project = ?', selector.project],
      ...more,
    ];
    const given = all.filter(([, value]) => value !== undefined);
    const where = given.map(([sql]) => sql).join(' AND ') || 'true';
    const statement = this.prepared<Row>(`SELECT ${what} WHERE ${where} ${ending}`);
    return statement?.all(...given.map(([, value]) => value)) ?? [];
  }

  private prepared<Row>(sql: string): Statement<unknown[], Row> | undefined {
    const statement = this.statements.get(sql) ?? this.database?.prepare(sql);
    if (statement) this.statements.set(sql, statement);
    return statement as Statement<unknown[], Row> | undefined;
  }
}

type Read<T> = (log: EventLog) => T | Promise<T>;

async function withDatabase<T>(stateDir: string, read: Read<T>): Promise<T> {
  const database = openDatabase(stateDir, LOCK_WAIT_MS);
  try {
    return await read(new EventLog(database));
  } finally {
    database.close();
  }
}

/** Runs queries on the event log. Rejects with a UserError where it cannot be read. */
export async function readEventLog<T>(stateDir: string, read: Read<T>): Promise<T> {
  if (!existsSync(databaseFile(stateDir))) return read(EventLog.EMPTY);
  const identity = fileIdentity(stateDir);
  try {
    return await withDatabase(stateDir, read);
  } catch (error) {
    if (error instanceof UserError) throw error;
    // The damage may lie where no writer ever looks.
    const remedy = isCorruption(error) && setAside(stateDir, identity) ? '. It has been set aside for a new one.' : '';
    throw new UserError(`The event log ${databaseFile(stateDir)} cannot be read: ${messageOf(error)}${remedy}`);
  }
}
