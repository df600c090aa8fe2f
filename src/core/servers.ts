import { stringAt } from './json.ts';

export type SupervisedState = 'idle' | 'starting' | 'connected' | 'degraded' | 'dropped' | 'failed' | 'stopped';
export type ServerState = SupervisedState | 'unsupervised';

export type RemoteTransport = 'http' | 'sse';
export type Transport = 'stdio' | RemoteTransport;

export type Environment = Readonly<Record<string, string | undefined>>;

/** A process to start, with every reference resolved and its whole environment. */
export interface StdioLaunch {
  transport: 'stdio';
  command: string;
  args: readonly string[];
  env: Environment;
  cwd: string;
}

export interface RemoteLaunch {
  transport: RemoteTransport;
  url: string;
  headers: Readonly<Record<string, string>>;
}

export type Launch = StdioLaunch | RemoteLaunch;

/** One name can be several servers; the client and the project tell them apart. */
export interface ServerIdentity {
  name: string;
  /** A client id such as `claude-code`, or null where the client has not said who it is. */
  client: string | null;
  /** The folder that the client works in. */
  project: string | null;
}

/** What a user or a model gave to choose a server. */
export interface ServerSelector {
  name: string;
  client?: string;
  project?: string;
}

/** A tool as a server lists it. */
export interface ToolDefinition {
  name: string;
  [field: string]: unknown;
}

export const isTool = (item: unknown): item is ToolDefinition => stringAt(item, 'name') !== undefined;

/** Whether something stored is about this server. One of no project is the same one in every project. */
export function isAbout(who: ServerIdentity, { client, project }: Omit<ServerIdentity, 'name'>): boolean {
  return (
    (client === null || who.client === null || client === who.client) &&
    (who.project === null || project === who.project)
  );
}

export const isSameServer = (a: ServerIdentity, b: ServerIdentity): boolean =>
  a.name === b.name && a.client === b.client && a.project === b.project;
