import type { ServerLocation } from '../../supervisor/health-monitor.ts';
import type { StartupTerms } from '../core/client-entries.ts';
import type { Clock } from '../core/clock.ts';
import type { Diagnosis, Phase } from '../core/diagnosis.ts';
import type { Redactor } from '../core/redaction/redactor.ts';
import type { ToolDefinition } from '../core/servers.ts';
import type { HealthPolicy, RestartPolicy } from '../core/settings.ts';
import type { Message } from '../protocol/message.ts';
import type { Connect, Ending } from '../protocol/upstream.ts';
import type { Recorder } from '../store/events.ts';
import type { Profile } from './session.ts';

// What a relay needs of the world. It does no I/O itself, so tests can drive it with a clock and servers of their own.

export interface ClientPort {
  send(messages: readonly Message[]): void;
  /** False asks the client to wait, by not reading from it. */
  setReading(reading: boolean): void;
  /** The server's stderr, to be passed on. */
  log(chunk: Buffer): void;
}

/** Answers that outlive the relay, by method and by what the client said of itself. */
export interface AnswerCache {
  /** An answer that may be given without starting the server. */
  lookup(method: string, profile: Profile): Message | undefined;
  /** The last good answer to `server/discover`, however stale, which tells a broken server's era. */
  lastDiscovery(): Message | undefined;
  store(method: string, profile: Profile, response: Message): void;
  forget(method: string, profile: Profile): void;
  /** A new server has answered; what is stored from now on is its. */
  serverStarted(): void;
  /** The server does things without being asked, which a cache cannot stand in for. */
  actsUnprompted(): void;
  /** It has asked this client for something, such as its roots, on which its answers may depend. */
  askedClient(profile: Profile): void;
}

export interface ToolPolicy {
  /** Whether `objection` must be shown a tool's current definition before a call. */
  readonly judgesDefinitions: boolean;
  /** Why the server is not to run at all, if it is not. */
  readonly off?: string;
  /** Why the tool is hidden, if it is. */
  objection(name: string, definition: ToolDefinition | undefined): string | undefined;
  /** The server's whole list, each time it is seen. */
  listed(tools: readonly ToolDefinition[], profile: Profile): void;
}

/** The kinds of health check, by method, that this server has died of. */
export interface FatalChecks {
  has(method: string): boolean;
  add(method: string): void;
}

/** Runs before a real request goes on, or returns undefined if there is nothing to do. A rejection fails the request. */
type BeforeRequest = (request: Message, report: (progress: string) => void) => Promise<void> | undefined;

export interface RelayOptions {
  name: string;
  client: ClientPort;
  connect: Connect;
  clock: Clock;
  random(): number;
  policy(): { restart: RestartPolicy; health: HealthPolicy; stopDetached: boolean };
  location(): ServerLocation;
  startup(): StartupTerms;
  /** Whether the server's definition, or a secret of its, differs from what the last start had. */
  hasChanged(): Promise<boolean>;
  fatalChecks: FatalChecks;
  diagnose(symptom: Ending, phase: Phase): Diagnosis;
  redactor: Redactor;
  recorder: Recorder;
  cache: AnswerCache;
  tools: ToolPolicy;
  prepare: BeforeRequest;
  /** A server that may be sound is being replaced: by the user's own command, or else for a change. */
  replacing?(isByHand: boolean): void;
  /** The relay has no process of its own to watch: the server is being stopped until it is needed, or is shared. */
  idled?(): void;
}
