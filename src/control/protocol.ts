import type { Diagnosis } from '../core/diagnosis.ts';
import type { JsonObject } from '../core/json.ts';
import type { ServerIdentity, SupervisedState, Transport } from '../core/servers.ts';

// Relays outlive upgrades, so a field here may be added but never changed.

/** A live relay's account of itself, redacted. */
export interface RelayStatus extends ServerIdentity {
  relay: string;
  relayPid: number;
  /** The process that started the relay, which tells apart two windows of one client. */
  clientPid: number;
  state: SupervisedState;
  transport: Transport;
  command: string | null;
  args: string[];
  url: string | null;
  pid: number | null;
  restarts: number;
  /** The latest health check's round trip. */
  latencyMs: number | null;
  /** When the server last sent anything, in ISO 8601. */
  lastSeen: string | null;
  retryInMs: number | null;
  callsInFlight: number;
  protocolVersion: string | null;
  /** How long the current process took to answer. */
  startMs: number | null;
  strayLines: number;
  /** The latest failure, kept after recovery. */
  lastFailure: (Diagnosis & { time: string }) | null;
  /** Absent in a relay of version 0.1, which keeps no call log and takes no `call`. */
  logsCalls?: true;
  /** Absent in a relay that takes no `restartWhenFree`. */
  defersRestarts?: true;
  /** Its server's process is shared. The last two are from its host, which whoever reads this must ask. */
  shared?: { host: string; hostPid?: number; connections?: number };
  /** Its server is disabled or removed. */
  isOff?: true;
}

interface ControlOperations {
  /** Also writes the relay's pending events to the log. Unless `passive`, it checks the server first. */
  status: { input: { passive?: boolean }; output: RelayStatus };
  /** Answers once the new server has connected or failed, or the wait has run out. */
  restart: {
    input: { force: boolean };
    /** `unapplied` says why edits to the client's entry did not take effect. */
    output: { restarted: boolean; status: RelayStatus; unapplied?: string };
  };
  /** Restarts the server as soon as it holds no call. Where it holds one, the answer is `waiting`, and the relay goes on to do it. */
  restartWhenFree: {
    /** `reason` follows "Restarting". `ifChanged` spares a server that would start just as it last did. */
    input: { reason: string; ifChanged?: boolean };
    output: { outcome: 'restarted' | 'waiting' | 'idle' | 'unaffected'; status: RelayStatus };
  };
  /** The client's entry that the relay was started from, or null in doubt. The first answer costs it a reading of the files. */
  entry: { input: object; output: { entry: { file: string; name: string; project: string | null } | null } };
  /** Reads the config and the pins again, and has the client list the tools again. */
  reload: {
    /** Whether its entry has left its client's file. The server then stops, as a disabled one does. */
    input: { removed?: boolean };
    /** Whether the server is not to run. Absent in a relay that cannot stop one. */
    output: { off?: boolean };
  };
  output: { input: object; output: { stderr: string; stdout: string } };
  /** Every page of a list, unfiltered, from the client's own copy of the server. Wakes an idle one. */
  list: { input: { list: 'tools' | 'prompts' | 'resources' }; output: { items: JsonObject[] } };
  /** A tool's result from the client's own copy. Lines of `{progress}` may come first, and hanging up cancels it. */
  call: { input: { name: string; arguments: JsonObject }; output: JsonObject };
}

/** The asker's side of an operation that takes a while. */
export interface ControlProgress {
  progress(message: string): void;
  signal: AbortSignal;
}

export type ControlOperation = keyof ControlOperations;
export type ControlInput<Op extends ControlOperation> = ControlOperations[Op]['input'];
export type ControlOutput<Op extends ControlOperation> = ControlOperations[Op]['output'];
