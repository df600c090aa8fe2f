import type { DefinitionFields } from './definition.ts';

// What each setting means is in src/config/schema.ts, which editors show.

export interface RestartPolicy {
  initialDelayMs: number;
  maxDelayMs: number;
  jitter: number;
  delaysMs: number[];
  stableAfterMs: number;
  maxFailures: number;
  failedRetryMs: number;
  queueWaitMs: number;
}

export interface HealthPolicy {
  checkAfterMs: number;
  remoteCheckAfterMs: number;
  hangAfterMs: number;
  hangLimitMs: number;
  handshakeWaitMs: number;
  idleStopMs: number;
  parkAfterMs: number;
  stopGraceMs: number;
}

export interface HistoryPolicy {
  maxDays: number;
  maxMegabytes: number;
}

/** Tool names, where `*` stands for any text. */
export interface ToolLists {
  allow?: string[];
  deny?: string[];
}

/** How long a client waits for a server. */
export interface Timeouts {
  startupMs?: number;
  callMs?: number;
}

/** What holds for a server in one folder and below it, besides its other limits. */
export type ProjectLimits = Pick<InventoryEntry, 'enabled' | 'disabledIn' | 'tools'>;

/** The options in which servers of one name can differ. */
export type ServerOptions = Pick<
  InventoryEntry,
  | 'why'
  | 'notes'
  | 'lazy'
  | 'pin'
  | 'trace'
  | 'watch'
  | 'share'
  | 'stopDetached'
  | 'needsService'
  | 'restart'
  | 'health'
>;

/** Each takes the place of the name's option. Null leaves it unset. */
export type OwnOptions = { [Option in keyof ServerOptions]: ServerOptions[Option] | null };

/** An entry with neither `command` nor `url` only sets options for the adopted servers of that name. */
export interface InventoryEntry extends DefinitionFields {
  why?: string;
  notes?: string;
  clients?: string[];
  projects?: string[];
  byProject?: Record<string, ProjectLimits>;
  enabled?: boolean;
  disabledIn?: string[];
  exceptOwnIn?: string[];
  supervise?: boolean;
  lazy?: boolean;
  tools?: ToolLists & { clients?: Record<string, ToolLists> };
  ownToolsIn?: Record<string, NonNullable<InventoryEntry['tools']>>;
  pin?: 'warn' | 'enforce' | 'off';
  trace?: boolean;
  watch?: boolean | string[];
  share?: boolean | 'project';
  stopDetached?: boolean;
  timeouts?: Timeouts;
  needsService?: string;
  restart?: Partial<RestartPolicy>;
  health?: Partial<HealthPolicy>;
  ownOptionsIn?: Record<string, OwnOptions & { clients?: Record<string, OwnOptions> }>;
}

export interface ServiceCommand {
  command: string;
  args?: string[];
  cwd?: string;
  env?: Record<string, string>;
}

export interface ServiceEntry {
  label?: string;
  why?: string;
  notes?: string;
  requires?: string[];
  start: ServiceCommand;
  /** A command to run, text that the program's command line contains, or both. */
  stop?: Partial<ServiceCommand> & { match?: string };
  /** Exactly one of a URL, a port or `host:port`, or text that the program's command line contains. */
  probe: { http?: string; tcp?: string | number; process?: string };
  startTimeoutMs?: number;
}

export interface Settings {
  dashboardPort: number;
  restart: RestartPolicy;
  health: HealthPolicy;
  history: HistoryPolicy;
  notifications: boolean;
  servers: Record<string, InventoryEntry>;
  services: Record<string, ServiceEntry>;
  redact?: { secret?: string[]; plain?: string[] };
  httpClients?: Record<string, { url?: string; key?: string }>;
}

/** The config file's content. */
export interface Config extends Partial<Omit<Settings, 'restart' | 'health' | 'history'>> {
  $schema?: string;
  version?: number;
  restart?: Partial<RestartPolicy>;
  health?: Partial<HealthPolicy>;
  history?: Partial<HistoryPolicy>;
}
