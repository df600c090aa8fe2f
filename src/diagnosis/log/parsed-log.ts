import type { Failure } from '../../core/diagnosis.ts';
import { programOf } from '../../packages/program.ts';
import { takeNotes } from './client-notes.ts';
import { type LogEntry, toEntries } from './entries.ts';
import { lastLines, plainLines } from './lines.ts';
import { type Severity, severityOf } from './severity.ts';

export interface RankedEntry extends LogEntry {
  severity: Severity;
}

/** A failure with its text read: what the caller knew, filled in with what the text itself tells. */
export interface ParsedLog extends Failure {
  entries: RankedEntry[];
  /** All the entries' text. */
  log: string;
  /** A client's own remarks on the connection. */
  noted: string[];
  /** Lines of stdout, or of a pasted log that holds protocol messages and so must be stdout. */
  output: string[];
  /** The process is known to have ended. */
  ended: boolean;
  /** The server got as far as serving, by the handshake or by its own account. */
  served: boolean;
  windows: boolean;
  /** The command's name, without its folder or extension. */
  program: string;
}

const WINDOWS_TEXT = /\b[A-Z]:\\|errno: -40\d\d|\bWinError\b|\.(?:cmd|exe|bat)\b|\bwin32\b/;
const PROTOCOL_MESSAGE = /"jsonrpc": ?"2\.0"/;
/** A shell reports a signal as 128 plus its number, and Windows reports faults as status codes. */
const SIGNAL_EXITS = new Map([
  [132, 'SIGILL'],
  [134, 'SIGABRT'],
  [137, 'SIGKILL'],
  [139, 'SIGSEGV'],
  [143, 'SIGTERM'],
  [3221225477, 'SIGSEGV'],
]);

export function isProtocolLine(line: string): boolean {
  return PROTOCOL_MESSAGE.test(line);
}

function errorLine(error: Failure['spawnError']): string {
  if (!error) return '';
  return error.code && !error.message.includes(error.code) ? `${error.message} (${error.code})` : error.message;
}

export function parseLog(failure: Failure): ParsedLog {
  const { stderr = '', stdout = '' } = failure;
  const stopped = failure.hang || (failure.exitCode ?? failure.signal) !== undefined;
  const stray = stopped ? lastLines(stdout).filter((line) => !isProtocolLine(line)) : [];
  // A server that answers with an error has said outright that it is one, whatever its wording.
  const reply = failure.errorReply?.replace(/^(?:#* *Error:?\s+)*/, 'Error: ') ?? '';
  // Some programs explain themselves on stdout, but stderr says more and so comes last.
  const text = [...stray, stderr, reply, errorLine(failure.spawnError), errorLine(failure.connectError)].join('\n');
  const { notes, noted, rest } = takeNotes(plainLines(text));
  const said = rest.filter((line) => !isProtocolLine(line) || /"error"|^[^{]*\berror\b/i.test(line));
  const entries = toEntries(said).map((entry) => ({ ...entry, severity: severityOf(entry) }));
  const { command, args = [] } = failure.command === undefined ? notes : failure;
  const log = said.join('\n');
  const exitCode = failure.exitCode ?? notes.exitCode;
  const signal = failure.signal ?? notes.signal ?? SIGNAL_EXITS.get(exitCode ?? 0);
  const phase = failure.phase ?? notes.phase;
  const answered = rest.some((line) => isProtocolLine(line) && line.includes('"result"'));
  const pastedOutput = answered && noted.length === 0 && !entries.some(({ severity }) => severity === 'fatal');
  return {
    ...failure,
    command,
    args,
    exitCode,
    signal,
    phase,
    hang: failure.hang ?? (notes.hang && (exitCode === undefined || signal !== undefined)),
    unanswered: failure.unanswered ?? notes.unanswered,
    entries,
    log,
    noted,
    output: lastLines(stdout || (pastedOutput ? stderr : '')),
    ended: exitCode !== undefined || signal !== undefined || notes.closed === true,
    served: phase === 'running' || (phase === undefined && entries.some(({ severity }) => severity === 'ready')),
    windows: failure.platform ? failure.platform === 'win32' : WINDOWS_TEXT.test([log, command, ...args].join(' ')),
    program: programOf(command ?? ''),
  };
}
