import type { Failure } from '../../core/diagnosis.ts';
import { tryParseJson } from '../../core/json.ts';
import { phrases } from '../phrases.ts';
import { lastLines } from './lines.ts';

/** What a client, a shell or a user wrote around the server's output. */
export interface Notes
  extends Pick<Failure, 'command' | 'args' | 'exitCode' | 'signal' | 'phase' | 'hang' | 'unanswered'> {
  /** The connection ended without the client having asked for it. */
  closed?: boolean;
}

/** A client begins a new attempt to connect. */
const NEW_ATTEMPT =
  /^(?:\[info\] (?:Initializing server\.\.\.|Connection state: Starting)|Starting connection with timeout)/;

/** Claude Desktop and Cursor say what they start. */
function launchIn(lines: readonly string[]): Notes {
  const last = (pattern: RegExp): string | undefined => lines.map((line) => pattern.exec(line)?.[1]).findLast(Boolean);
  const [program, ...args] = last(/Starting new stdio process with command: (.+)/)?.split(' ') ?? [];
  return { command: program ?? last(/Using MCP server command: (.{1,400}?) with (?:args|path)/), args };
}

const HANDSHAKE_DONE = [
  /Message from server: .{0,40}\bresult\b|Message from client: .{0,40}notifications\/initialized/,
  /Discovered \d+ tools|^Connection established with capabilities|^Calling MCP tool|^Tool '.{1,100}' completed|Handling CallTool action/,
  /^Successfully connected (?:to .{1,60} server )?(?:\(transport|in \d)|^\[info\] Successfully connected to \w+ server$/,
];
const TOOL_REQUEST = /Message from client: .{0,40}"(tools\/\w+)"/;
const EXITED =
  /(?:process|server|child|container|command|it) (?:has )?exited (?:unexpectedly )?(?:with |\()(?:exit )?(?:code|status):?/;
const EXIT_CODE = phrases('i')`\b(?:${EXITED}|^exit(?:ed with)?[ _](?:code|status)[:=]?) ?(-?\d{1,10})\b`;
const SIGNAL =
  /\b(?:(?:killed|terminated|exited) (?:by|with|due to|on)(?: signal)?|^signal[:=]) ?\(?(SIG[A-Z]{3,4})\b/i;
const NAMES_A_PEER = phrases()`
  ://  |  :\d{2,5}\b(?!:)  |  \b(?:dial|tcp|os error|Errno|host|database|lock|pool|API\w*)\b  |  ETIMEDOUT
  Timeout(?:Error|Exception): (?!Init)`;
const SOME_TIMEOUT = phrases()`
  \b(?:request|initiali[sz]ation|handshake|start-?up) (?:has )?timed out
  \b(?:failed|connect\w*|MCP)\b.{0,100}(?:timed out after \d|deadline exceeded)`;
const TIMED_OUT = [
  /MCP error -32001(?!.*[Ss]ession)|"reason":"[^"]{0,60}timed out|^.{0,9}MCP client for .{1,600}: request timed out$/,
  // A timeout that names no address is the client's own, however much it speaks of connecting.
  phrases('i')`^(?!.*${NAMES_A_PEER}).*${SOME_TIMEOUT}`,
  /\bNo result received from\b|taking longer than expected to (?:connect|start)|\bWaited [\d.]+ seconds/,
  phrases('i')`
    connection (?:timed out after \d+ms|timeout triggered)  |  MCP (?:client|server) .{0,100}timed out
    \bserver (?:start(?:up)? )?timed out  |  Context server request timeout
    Did not observe any item or terminal signal`,
  phrases('i')`
    timed out (?:handshaking|awaiting tools|(?:while )?waiting for (?:the )?(?:server to|initiali[sz]|response|reply))
    Waiting for server to respond to`,
  /\b(?:tools\/\w+|tool call|ping|initialize)\W.{0,40}(?:timed out|deadline (?:exceeded|has elapsed)|unanswered|no (?:reply|response))/i,
  /(?:no (?:reply|response|answer) to|did not (?:answer|respond to)) .{0,20}(?:ping|tools\/|initialize)/i,
];
const CLOSED = [
  /transport closed unexpectedly|MCP error -(?:32000|1): Connection closed|Connection failed.{0,80}Connection closed/,
  /connection closed: initialize response|Server exited before responding|\bTransport closed\b|Client closed/,
  /["']?initialize["']?: (?:unexpected )?EOF$|transport error: (?:transport closed|EOF)|\bChannelClosed\b/,
  // Claude Code calls it "cleanly" even when the server has crashed.
  /(?:STDIO|UNKNOWN) connection (?:closed|dropped) after /,
];
/** The client lets the server go, so what it sees next is its own doing. */
const SHUTDOWN =
  /^Sending SIG[A-Z]+ to MCP server|^\[info\] (?:Shutting down server\.\.\.|Stopping server )|intentional shutdown/;
/** Routine lines of a client, which say nothing of the cause. */
const ROUTINE = [
  /^(?:\[\w+\] )?(?:Message from (?:client|server):|Server started and connected successfully|Server disconnected\.)/,
  /^(?:\[\w+\] )?(?:(?:Server|Client) transport closed|Using (?:MCP server command|built-in Node))/,
  /^\[\w+\] (?:Starting server (?:from .{1,60}|\S+)$|Connection state: (?:Starting|Running|Stopped))/,
  /^\[\w+\] \[(?:editor -> server|server -> editor)\]|^\s*"(?:timestamp|sessionId|cwd)": /,
  /^(?:MCP server process exited|Cleared connection cache|Terminating MCP server|version negotiation probe)/,
  /^(?:No token data found|Environment: \{|HTTP transport options)/,
  /Handling \w+ action|No server info found|getOrCreateClient for|Starting new stdio process|MCP startup incomplete/,
  /\[Client=plugin:.{1,200}(?:Client (?:created|disconnected)|Registering)|MCP connection closed successfully/,
  NEW_ATTEMPT,
  SHUTDOWN,
];

const fits = (patterns: readonly RegExp[], line: string): boolean => patterns.some((pattern) => pattern.test(line));

function noteOf(line: string): Notes | undefined {
  if (fits(HANDSHAKE_DONE, line)) return { phase: 'running', hang: false };
  const request = TOOL_REQUEST.exec(line)?.[1];
  if (request) return { phase: 'running', unanswered: [request] };
  const code = EXIT_CODE.exec(line)?.[1];
  const signal = SIGNAL.exec(line)?.[1];
  if (signal) return { signal: signal.toUpperCase() };
  if (code) return { exitCode: Number(code) };
  if (fits(TIMED_OUT, line)) {
    const method = /\b(?:tools\/\w+|ping|initialize)\b/.exec(line)?.[0];
    return { hang: true, ...(method && { unanswered: [method] }) };
  }
  if (fits(CLOSED, line)) return { closed: true };
  return fits(ROUTINE, line) ? {} : undefined;
}

/** A note can carry the server's own error along, as in "exited with code 1: no such file". */
const CARRIES_MORE =
  /Message from server: .{0,60}"error"|(?:code|status):? \d+[:.,] \S.{12}|"jsonrpc".{0,40}"error"|\bE(?!RROR|XIT)[A-Z]{4,12}\b|\bstderr: \S/;

/** Clients ask every server for prompts and resources, and many have none. */
const UNSERVED_METHOD = /Message from server: .{0,30}"id": ?[1-9].{0,40}-32601/;

/** Some clients run the server's stderr and their own verdict together on one line. */
const TRAILING_VERDICT = /(?<=[^\s:])(?<!\[\w{1,12}\]) (?=(?:McpError: )?MCP error -\d+: )/;
/** VS Code shows a server's stdout only as what it could not parse. */
const UNPARSED = /^\[warning\] Failed to parse message: (".*")$/;

/** What a server printed before it gave up is its explanation, and not stray output. */
function lastWords(line: string): string[] {
  const printed = tryParseJson(UNPARSED.exec(line)?.[1] ?? '');
  return typeof printed === 'string' ? lastLines(printed) : [line];
}

/** An attempt that was cut off before anything happened says less than the one before it. */
function lastAttempt(lines: readonly string[]): readonly string[] {
  const lastNews = lines.findLastIndex((line) => !fits(ROUTINE, line) || fits(HANDSHAKE_DONE, line));
  const start = lines.findLastIndex((line, index) => index <= lastNews && NEW_ATTEMPT.test(line));
  return lines.slice(Math.max(start, 0));
}

/** Parts the latest attempt in a log into what the client observed and what is left to explain it. */
export function takeNotes(lines: readonly string[]): { notes: Notes; noted: string[]; rest: string[] } {
  const attempt = lastAttempt(lines.flatMap((line) => line.split(TRAILING_VERDICT, 2)));
  const notes: Notes = attempt.some((line) => NEW_ATTEMPT.test(line)) ? { phase: 'startup' } : {};
  const noted: string[] = [];
  const rest: string[] = [];
  let [dismissed, inNote] = [false, false];
  for (const line of attempt) {
    const note = noteOf(line);
    dismissed ||= SHUTDOWN.test(line);
    if (note && !dismissed && Object.keys(note).length > 0) {
      Object.assign(notes, note);
      noted.push(line);
    }
    // A note's details, or the client's own stack, follow it.
    const isDetail: boolean = inNote && /^(?:[\s}]|at )|:\d+:\d+\)$/.test(line);
    const isKept: boolean = !note || (CARRIES_MORE.test(line) && !UNSERVED_METHOD.test(line));
    inNote = isDetail
      ? !line.startsWith('}')
      : note !== undefined && (line.endsWith('{') || (!isKept && line.includes('Error')));
    if (!isDetail && isKept) rest.push(line);
  }
  return { notes: { ...notes, ...launchIn(attempt) }, noted, rest: notes.exitCode ? rest.flatMap(lastWords) : rest };
}
