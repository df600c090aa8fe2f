import { stringAt, tryParseJson } from '../../core/json.ts';
import type { LogLine } from '../../store/events.ts';

// Claude Code is the one client known to log each call and how it ended, as a JSON record a line.

const LAUNCH = /^Starting connection with timeout/;
const CONNECTED = /^Successfully connected/;
const START_FAILED = /^Connection (?:failed|timeout)/;
const DISMISSED = /^Sending SIG[A-Z]+ to MCP server/;
const CLOSED = /^\w+ connection (?:closed|dropped) after /;
const CALL = /^Calling MCP tool: (.+)/;
const ANSWER = /^Tool '(.+?)' (?:completed successfully|(failed) after [^:]*: ([\s\S]*))/;
const CLOSED_IN_CALL = /^(?:MCP error -32000: )?Connection closed$/;
/** The client's own words for a call that it gave up on. */
const TIMED_OUT = /^MCP server ".*" tool ".*" timed out after|^(?:MCP error -32001: )?Request timed out$/;
const MAX_ERROR_CHARACTERS = 2000;
/** It writes its log in batches, this far apart at most. */
export const LOG_DELAY_MS = 1100;

/** A client's latest connection to a server, as far as its log tells. Times are milliseconds since 1970. */
export interface LoggedConnection {
  launchedAt: number;
  /** `dismissed`: the client ended it on purpose. `closed`: it ended by itself. */
  stage: 'starting' | 'start failed' | 'connected' | 'closed' | 'dismissed';
  stageAt: number;
  /** The calls that the server answered, oldest first. */
  calls: LogLine[];
  /** The first call since the server's last answer, if the server has not answered it. A cancel leaves no record. */
  unanswered?: { tool: string; since: number; timedOutAt?: number };
}

function stageAfter(text: string): LoggedConnection['stage'] | undefined {
  if (CONNECTED.test(text)) return 'connected';
  if (START_FAILED.test(text)) return 'start failed';
  if (DISMISSED.test(text)) return 'dismissed';
  return CLOSED.test(text) || CLOSED_IN_CALL.test(ANSWER.exec(text)?.[3] ?? '') ? 'closed' : undefined;
}

function noteCall(connection: LoggedConnection, text: string, time: number): void {
  const called = CALL.exec(text)?.[1];
  if (called) connection.unanswered ??= { tool: called, since: time };
  const [, tool, failed, error = ''] = ANSWER.exec(text) ?? [];
  if (tool === undefined) return;
  if (TIMED_OUT.test(error)) {
    connection.unanswered = { tool, since: time, ...connection.unanswered, timedOutAt: time };
    return;
  }
  connection.unanswered = undefined;
  const line = { time: new Date(time).toISOString(), kind: 'call', tool, ok: !failed, ms: null } as const;
  connection.calls.push({ ...line, text: error.slice(0, MAX_ERROR_CHARACTERS) });
}

/** Undefined for a log in any other form. */
export function lastConnection(log: string): LoggedConnection | undefined {
  let connection: LoggedConnection | undefined;
  for (const line of log.split('\n')) {
    const record = line.startsWith('{') ? tryParseJson(line) : undefined;
    const [text, time] = [stringAt(record, 'debug'), Date.parse(stringAt(record, 'timestamp') ?? '')];
    if (text === undefined || Number.isNaN(time)) continue;
    const begun = { launchedAt: time, stageAt: time, calls: [] };
    if (LAUNCH.test(text)) connection = { ...begun, stage: 'starting' };
    // A long log is read without its start.
    else if (CALL.test(text)) connection ??= { ...begun, launchedAt: 0, stage: 'connected' };
    if (connection?.stage !== 'starting' && connection?.stage !== 'connected') continue;
    const stage = stageAfter(text);
    // A start that is given up on is ended by the client too.
    if (stage)
      Object.assign(connection, {
        stage: connection.stage === 'starting' && stage === 'closed' ? 'start failed' : stage,
        stageAt: time,
      });
    else noteCall(connection, text, time);
  }
  return connection;
}
