import type { Symptom } from '../core/diagnosis.ts';
import type { Message, RequestId } from './message.ts';

export interface StopPolicy {
  /** How long the server has to finish, once nobody needs it, before it is sent TERM. */
  graceMs: number;
  /** From TERM to KILL. */
  killAfterMs: number;
  /** Whether the programs that it let go on purpose end with it. */
  stopDetached: boolean;
}

export interface ProcessSample {
  /** The system has stopped the server's own process, as SIGSTOP does. */
  suspended: boolean;
  /** It differs from one sample to the next if anything in the server's tree has worked in between. */
  work: number;
  /** The clock ticks that are part of `work`, and the system calls that made its I/O, where the system counts those. */
  counts?: { cpuTime: number; ioCalls: number };
}

/** What can be done only with a server that is a process of ours. */
export interface ProcessControl {
  /** Undefined where the system will not say. */
  sample(): Promise<ProcessSample | undefined>;
  /** It holds even if we are killed. */
  setStopPolicy(policy: StopPolicy): void;
  signal(signal: NodeJS.Signals): void;
  endInput(): Promise<void>;
  /** Lets it end by itself, and stops it after this long. Resolves when there is no more to read from it. */
  finish(withinMs: number): Promise<void>;
}

/** What a host tells its relays: that its process is no longer fresh, or whether it answers its checks. */
export type HostNews = 'used' | 'slow' | 'responsive';

/** The host through which a relay reaches a process that others use too. It is the host that checks the server. */
export interface SharedHost {
  readonly host: string;
  /** Some client may have changed its state. */
  readonly isUsed: boolean;
  /** The relay had this very connection before it was parked. */
  readonly isResumed: boolean;
  /** The date on which it last sent something while no answer was owed. */
  readonly unpromptedAt: number;
  /** Has `output` show all that the process has written, and not only what this relay was sent. */
  fetchOutput(): Promise<void>;
  /** The socket's descriptor, while no answer is owed and no byte is on its way. */
  idleDescriptor(): number | undefined;
}

/** One life of a server: a process, or a session with a remote one. */
export interface Upstream {
  readonly pid: number | undefined;
  readonly process?: ProcessControl;
  readonly shared?: SharedHost;
  /** True while earlier messages are still being written; `drained` follows. */
  readonly congested: boolean;
  /** False means that none of the messages reached the server, and that `ended` follows. */
  send(messages: readonly Message[]): boolean;
  pause(): void;
  resume(): void;
  /** The latest stderr and stray stdout, unredacted. */
  output(): Pick<Symptom, 'stderr' | 'stdout' | 'unfinished'>;
  /** Resolves when nothing of it is left. It may be called more than once, and after `ended`. */
  stop(manner: 'graceful' | 'urgent'): Promise<void>;
}

/** How a connection to a server ended. A shared one has two more ways. */
export interface Ending extends Symptom {
  /** Its host has ended, or does not answer. */
  hostLost?: 'gone' | 'silent';
  /** Nothing failed, and the connection goes on with another process. `happened` follows "The server". */
  departure?: { happened: string; hadState: boolean };
  /** What its host has learnt of a failing release. Only the next host reads it. */
  doubts?: object;
}

/** Nothing is called before `connect` has resolved, or after `ended`. */
export interface UpstreamListener {
  messages(messages: readonly Message[]): void;
  /** A line of stdout that is no JSON-RPC. */
  stray(line: string): void;
  stderr(chunk: Buffer): void;
  drained(): void;
  news?(news: HostNews): void;
  /** This request will get no answer, though the server lives on. `unprocessed` means it certainly did not run. */
  requestFailed(id: RequestId, symptom: Symptom, unprocessed: boolean): void;
  /** The server is gone. `unprocessed` are the requests that were sent and certainly did not run. */
  ended(symptom: Ending, unprocessed: readonly RequestId[]): void;
}

/** A failure to start arrives as `ended`. */
export type Connect = (listener: UpstreamListener) => Promise<Upstream>;

/** What stands for a server that could not be started or reached. */
export const NEVER_CONNECTED: Upstream = {
  pid: undefined,
  congested: false,
  send: () => false,
  pause: () => {},
  resume: () => {},
  output: () => ({}),
  stop: async () => {},
};
