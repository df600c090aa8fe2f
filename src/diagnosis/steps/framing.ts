import type { Diagnosis } from '../../core/diagnosis.ts';
import { tryParseJson } from '../../core/json.ts';
import { lastLines } from '../log/lines.ts';
import type { ParsedLog } from '../log/parsed-log.ts';
import { HEADER_FRAMING_RULE } from '../rules/protocol.ts';
import { plainDiagnosis } from '../verdict.ts';

const HEADER = /^Content-Length: \d+$/i;
const MESSAGE_START = /^\{\s*"(?:jsonrpc|result|id)":.*"(?:jsonrpc|result)"/;
const MEMBER_ALONE = /^\s+"jsonrpc": "2\.0",?$/;

const FAULTS = {
  headers: HEADER_FRAMING_RULE,
  unterminated: {
    summary: 'The server answered without a line break at the end, so a client goes on waiting for the rest.',
    fix: 'Upgrade the server, or have it end each message with a newline and flush stdout.',
  },
  'cut-off': {
    summary: "The server's reply is cut off: it began a message on stdout and did not finish it.",
    fix: 'Upgrade the server, or have it write each reply whole, and flush stdout before it waits or exits.',
  },
  indented: {
    summary: 'The server spreads a message over several lines, and MCP takes one message a line.',
    fix: 'Upgrade the server, or have it write its JSON without indentation.',
  },
};

function faultOf({ stdout, stderr = '', unfinished, served, hang }: ParsedLog): keyof typeof FAULTS | undefined {
  // A pasted log has one text for both streams. What a client quotes in it has a prefix, and is not taken for output.
  const lines = lastLines(stdout ?? stderr);
  const hasHeader = lines.some((line) => HEADER.test(line.trim()));
  // An HTTP reply that a server logs has such a header too.
  const isOutput = stdout !== undefined || (lines.some((line) => MESSAGE_START.test(line)) && !/HTTP\/\d/.test(stderr));
  if (hasHeader && isOutput && (unfinished || !served)) return 'headers';
  if (unfinished) return unfinished;
  if (stdout !== undefined && !served && lines.some((line) => MEMBER_ALONE.test(line))) return 'indented';
  const last = lines.findLast((line) => MESSAGE_START.test(line));
  if (last === undefined) return undefined;
  if (tryParseJson(last) === undefined) return last.trimEnd().endsWith('}') && !hang ? undefined : 'cut-off';
  return hang && !served && stdout?.endsWith(last) && lines.length === 1 ? 'unterminated' : undefined;
}

/** The server did answer, in a form that no client reads. From outside, that looks like a hang. */
export function byFraming(log: ParsedLog): Diagnosis | undefined {
  const fault = log.signal || log.exitCode ? undefined : faultOf(log);
  if (!fault) return undefined;
  const { summary, fix } = FAULTS[fault];
  return { ...plainDiagnosis('protocol-error', summary, fix), permanent: fault !== 'cut-off' && !log.served };
}
