import type { RetryClass, SupervisorStatus } from '../../../supervisor/transition.ts';
import { type Diagnosis, forPeople, type Symptom } from '../../core/diagnosis.ts';
import { oneLine, printable, quoteUntrusted, truncate } from '../../core/text.ts';
import { quoted } from '../../diagnosis/verdict.ts';
import type { Ending } from '../../protocol/upstream.ts';

/** Why the server is not there, redacted. */
export interface ServerFailure extends Pick<Symptom, 'exitCode' | 'signal' | 'stderr'> {
  /** Follows "The server". */
  happened: string;
  /** Absent where nothing went wrong, as in a restart by hand. */
  diagnosis?: Diagnosis;
}

const EXCERPT_LINES = 20;
const EXCERPT_LINE_LENGTH = 400;
const RUNTIME_FRAME = /^\s+(?:at .*\bnode:|\d+: 0x)/;

export function whatHappened(symptom: Ending): string {
  const { exitCode, signal, spawnError, launchError, errorReply, connectError, httpStatus, hang } = symptom;
  if (symptom.hostLost) return 'was lost with the host process that shared it';
  if (signal !== undefined) return `was killed by signal ${signal}`;
  if (exitCode !== undefined) return `exited with exit code ${exitCode}`;
  const error = spawnError ?? launchError;
  if (error) return `could not be started (${oneLine(error.message).replace(/\.$/, '')})`;
  if (errorReply !== undefined) return `could not be started (it answered ${quoted(errorReply)})`;
  if (httpStatus !== undefined) return `answered HTTP ${httpStatus}`;
  if (connectError) return `could not be reached (${connectError.message})`;
  if (symptom.unfinished) return 'left its answer unfinished';
  return hang ? 'stopped answering' : 'could not be started';
}

export function retryClassOf({ diagnosis, exitCode }: ServerFailure): RetryClass {
  // Even a doubtful refusal is not tried again unasked, as a few more could lock the account.
  if (diagnosis?.cause === 'auth-required' && (diagnosis.permanent || exitCode !== undefined)) return 'needs-user';
  if (!diagnosis?.permanent) return 'transient';
  return diagnosis.cause === 'package-not-found' ? 'needs-user' : 'permanent';
}

/** Goes with the first result after a loss that no failed call has told of. */
export function stateLostNotice(name: string, { happened }: ServerFailure, isProcess: boolean): string {
  const when = isProcess ? 'after a restart' : 'in a new session';
  return `[mcp-manager] The server "${name}" ${happened}. This call ran ${when}, so its in-memory state is gone.`;
}

/** The protocol has no way to replace the instructions that a client was greeted with. */
export function instructionsNotice(name: string, instructions: string): string {
  return quoteUntrusted(`[mcp-manager] The server "${name}" now describes its use as follows`, instructions);
}

/** The end of stderr without the runtime's own stack frames, after any earlier line that the diagnosis rests on. */
export function stderrExcerpt(stderr: string, evidence: readonly string[] = []): string {
  const lines = printable(stderr)
    .split('\n')
    .filter((line) => line.trim() !== '' && !RUNTIME_FRAME.test(line));
  const telling = lines.slice(0, -EXCERPT_LINES).filter((line) => evidence.includes(line.trim()));
  const kept = [...new Set(telling), ...(telling.length > 0 ? ['…'] : []), ...lines.slice(-EXCERPT_LINES)];
  return kept.map((line) => truncate(line, EXCERPT_LINE_LENGTH)).join('\n');
}

/** What became of the request that is being refused. */
export type RequestOutcome = 'interrupted' | 'interrupted-again' | 'unsent';

const OUTCOMES: Record<RequestOutcome, string> = {
  interrupted:
    'Call interrupted, outcome unknown: it may or may not have taken effect, and was not sent again. Check before repeating it.',
  'interrupted-again': 'This request only reads, and was sent once more with the same result. It may be the cause.',
  unsent: 'This request did not run.',
};

function prospects(status: SupervisorStatus, now: number): string {
  switch (status.state) {
    case 'dropped':
      return `It will be restarted in ${Math.ceil((status.retryAt - now) / 1000)} s.`;
    case 'failed':
      return 'Once that is fixed, the next call or mcp_restart starts it again.';
    case 'idle':
    case 'starting':
      return 'It is being started; the next call will wait for it.';
    case 'connected':
    case 'degraded':
    case 'stopped':
      return '';
  }
}

export interface FailureContext {
  name: string;
  status: SupervisorStatus;
  now: number;
  /** A server had been serving this client, and is gone. */
  stateLost: boolean;
}

/** The text of a failed call, for a model to read. */
export function explain(
  failure: ServerFailure,
  outcome: RequestOutcome | undefined,
  { name, status, now, stateLost }: FailureContext,
): string {
  const { happened, diagnosis, stderr } = failure;
  const excerpt = stderrExcerpt(stderr ?? '', diagnosis?.evidence);
  const account = [
    `[mcp-manager] The server "${name}" ${happened}.`,
    outcome && OUTCOMES[outcome],
    diagnosis && `Cause (${diagnosis.cause}): ${diagnosis.summary}`,
    diagnosis && `Fix: ${diagnosis.fix}`,
    [stateLost && 'Its in-memory state is gone.', prospects(status, now)].filter(Boolean).join(' '),
  ]
    .filter(Boolean)
    .join('\n');
  if (!excerpt) return account;
  // One mark covers all of the server's words.
  const unmarked = forPeople(account);
  const label = unmarked === account ? 'Its last stderr' : 'The words in “quotes” above, and its last stderr';
  return `${unmarked}\n${quoteUntrusted(label, excerpt)}`;
}
