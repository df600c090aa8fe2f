export const CAUSES = [
  'command-not-found',
  'windows-spawn',
  'permission-denied',
  'bad-path',
  'bad-arguments',
  'missing-dependency',
  'package-not-found',
  'package-cache-corrupt',
  'runtime-version',
  'missing-env',
  'stdout-pollution',
  'resource-in-use',
  'docker-unavailable',
  'auth-required',
  'session-expired',
  'unreachable',
  'tls-untrusted',
  'slow-start',
  'hang',
  'out-of-memory',
  'crash',
  'protocol-error',
] as const;

export type Cause = (typeof CAUSES)[number] | 'healthy' | 'unknown';

/** `running` once the server has answered MCP. */
export type Phase = 'startup' | 'running';

/** A server that ends by one of these was ended by someone else. */
export const SENT_SIGNALS = ['SIGKILL', 'SIGTERM', 'SIGINT', 'SIGHUP'];

/** What was seen of one failure. Every field is optional, since a pasted log has only text. */
export interface Symptom {
  exitCode?: number;
  signal?: string;
  spawnError?: { code?: string; message: string };
  /** We refused to launch it. `message` is our own sentence, which no rule reads. */
  launchError?: { message: string; cause?: Cause; fix?: string };
  /** The error with which the server answered a request. */
  errorReply?: string;
  stderr?: string;
  stdout?: string;
  /** Stdout ends in a message that lacks only its line break, or more. The message itself is not ours to keep. */
  unfinished?: 'unterminated' | 'cut-off';
  /** Alive, but not answering. */
  hang?: boolean;
  /** Methods that got no reply. */
  unanswered?: string[];
  cwdExists?: boolean;
  connectError?: { code?: string; message: string };
  httpStatus?: number;
  /** Names in lower case. */
  httpHeaders?: Record<string, string>;
  httpBody?: string;
  sentSessionId?: boolean;
  hasRefreshToken?: boolean;
  /** How long the server asked us to stay away. */
  retryAfterMs?: number;
  /** The command that logs in to this remote server, where it refused us for want of a login. */
  loginCommand?: string;
  /** Why the stored login could not be read or renewed, as a sentence. */
  loginProblem?: string;
  /** Why the entry cannot be used as written, such as a header with a line break. */
  invalidEntry?: string;
  /** A new release has failed. The next start is to follow at once, as it may be of an earlier one. */
  startsAnother?: boolean;
}

/** A symptom with what is known of the server that showed it. */
export interface Failure extends Symptom {
  phase?: Phase;
  platform?: NodeJS.Platform;
  command?: string;
  args?: readonly string[];
  cwd?: string;
  env?: Readonly<Record<string, string | undefined>>;
  url?: string;
  requestHeaders?: Readonly<Record<string, string>>;
  /** The package or image may still have to be downloaded. */
  firstRun?: boolean;
  /** Whether the installed package that holds this file depends on that package. Undefined where we cannot look. */
  declares?(file: string, dependency: string): boolean | undefined;
}

/** What a client calls the things that a fix may ask for. Without one of the first three, it has the usual name. */
export interface ClientTerms {
  name: string;
  command?: string;
  /** Null where the command is a list that holds its arguments. */
  args?: string | null;
  env?: string;
  cwd?: string;
  startupField?: string;
  startupVariable?: string;
  /** How an entry refers to the variable VAR, and in which fields if not in all. */
  placeholder?: string;
  placeholderFields?: string[];
}

export interface Diagnosis {
  cause: Cause;
  /** Starting it again unchanged will fail the same way. */
  permanent: boolean;
  summary: string;
  fix: string;
  /** The lines and facts that the verdict rests on. */
  evidence: string[];
  /** macOS withheld a privacy grant. */
  lacksGrant?: boolean;
  /** It is of a copy that had another environment than its client's, and may have failed only for that. */
  isUnsure?: boolean;
}

/** Where a missing variable belongs, as the end of a sentence. */
export const IN_THE_ENTRY =
  'in the server\'s "env" in the client\'s config; a variable exported in your shell may not reach it.';

/** Follows each quotation of a server in a diagnosis, for a model's sake. */
export const UNTRUSTED_MARK = ' (untrusted server text)';

export function forPeople(text: string): string {
  return text.replaceAll(`”${UNTRUSTED_MARK}`, '”');
}
