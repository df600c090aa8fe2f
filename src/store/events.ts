import type { Diagnosis } from '../core/diagnosis.ts';
import type { ServerIdentity } from '../core/servers.ts';
import type { Message } from '../protocol/message.ts';

export type EventType =
  | 'start'
  | 'connect'
  | 'drop'
  | 'hang'
  | 'restart'
  | 'degraded'
  | 'failed'
  | 'idle'
  | 'stop'
  | 'stray-output'
  | 'tools-changed'
  | 'notice'
  /** A manager found the process of an unsupervised copy. */
  | 'seen'
  /** A fresh copy started, after a run that had failed. */
  | 'checked';

export interface ServerEvent {
  type: EventType;
  /** One line for a person. */
  message?: string;
  diff?: string;
  pid?: number;
  exitCode?: number;
  signal?: string;
  stderr?: string;
  diagnosis?: Diagnosis;
}

export interface LoggedEvent extends ServerIdentity, Omit<ServerEvent, 'exitCode' | 'signal' | 'stderr'> {
  id: number;
  /** ISO 8601. */
  time: string;
  /** The relay that saw it. */
  relay: string;
  exitCode: number | null;
  signal: string | null;
  stderr: string | null;
}

export interface Sample {
  latencyMs: number | null;
  memoryBytes: number | null;
}

/** A tool call, as it is answered. */
export interface FinishedCall {
  tool: string;
  ms: number;
  ok: boolean;
  request: Message;
  response: Message;
  /** We answered in the server's place. */
  refused: boolean;
  /** Why we did, where the server had failed. */
  diagnosis?: Diagnosis;
}

/** A call or a line of stderr in a server's log. */
export interface LogLine extends Partial<Pick<FinishedCall, 'refused' | 'diagnosis'>> {
  /** ISO 8601. */
  time: string;
  kind: 'stderr' | 'call';
  /** The line, or the start of a failed call's error. */
  text: string;
  tool: string | null;
  ok: boolean | null;
  ms: number | null;
  /** The size of a call's answer. */
  bytes?: number;
  /** The start of each as JSON, under `trace`. */
  arguments?: string;
  result?: string;
}

/** Where a relay reports. No call blocks or throws. */
export interface Recorder {
  event(event: ServerEvent): void;
  call(call: FinishedCall): void;
  stderr(chunk: Buffer): void;
}
