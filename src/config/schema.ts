import {
  choice,
  flag,
  leaf,
  listOf,
  mapOf,
  matching,
  nullable,
  object,
  range,
  type Schema,
  type SchemaFields,
  text,
} from '../core/schema.ts';
import type {
  Config,
  HealthPolicy,
  HistoryPolicy,
  InventoryEntry,
  OwnOptions,
  ProjectLimits,
  RestartPolicy,
  ServerOptions,
  ServiceCommand,
  ServiceEntry,
  Timeouts,
  ToolLists,
} from '../core/settings.ts';

type Section<Key extends keyof Config> = NonNullable<Config[Key]>;

const duration = range('number', 0);
const strings = listOf(text);
const stringMap = mapOf(text);
const filled = matching(/[\s\S]/, 'a string that is not empty');
const positive = leaf<number>(
  { type: 'number', exclusiveMinimum: 0 },
  'a number above 0',
  (value) => Number.isFinite(value) && Number(value) > 0,
);

const restart = object<Partial<RestartPolicy>>({
  initialDelayMs: [duration, 'The first restart is immediate. This is the wait before the second; it then doubles.'],
  maxDelayMs: [duration, 'The longest wait between restarts.'],
  jitter: [range('number', 0, 1), 'Each wait is shortened at random by up to this fraction.'],
  delaysMs: [
    listOf(duration),
    'Exact waits before the first, second and later restarts, in place of the above. The last repeats.',
  ],
  stableAfterMs: [duration, 'A server that stays connected this long starts its count of failures afresh.'],
  maxFailures: [range('integer', 1), 'After this many failures in a row, a server is `failed`.'],
  failedRetryMs: [
    duration,
    'How often a `failed` server is tried again without being called. 0 is never. A refused login is never retried on a timer.',
  ],
  queueWaitMs: [duration, 'How long a request waits for a server that has failed to come back.'],
});

const health = object<Partial<HealthPolicy>>({
  checkAfterMs: [
    duration,
    'An idle local server is checked after this much silence. With 0, no server is checked or replaced for silence.',
  ],
  remoteCheckAfterMs: [
    duration,
    'The same for a remote server, or a bridge to one. 0 checks it only when someone looks.',
  ],
  hangAfterMs: [
    duration,
    'A server that leaves a check unanswered this long is `degraded`. One that shows no work is replaced after a request has waited this long.',
  ],
  hangLimitMs: [
    duration,
    'A server that is starting or running a call is replaced after this long without a sign of work.',
  ],
  handshakeWaitMs: [
    duration,
    "After this long, the relay answers the handshake for a slow server. 0 waits until the client's own limit is about to pass.",
  ],
  idleStopMs: [duration, 'A server unused this long is stopped until its next call, and loses its state. 0 is never.'],
  parkAfterMs: [
    duration,
    'A relay with no server gives up its memory after this much quiet, until needed. 0 is never.',
  ],
  stopGraceMs: [
    duration,
    'How long a server has to finish after its client leaves, or three times as long during a call. It then gets TERM, and KILL half this time later.',
  ],
});

const toolLists: SchemaFields<ToolLists> = {
  allow: [strings, 'Only these tools are listed and callable. `*` stands for any text.'],
  deny: [strings, 'These tools are hidden and refused, even if allowed.'],
};

const tools = object<NonNullable<InventoryEntry['tools']>>({
  ...toolLists,
  clients: [mapOf(object<ToolLists>(toolLists)), 'Further lists, by client id.'],
});

const timeouts = object<Timeouts>({
  startupMs: [duration, 'How long a client waits for it to start.'],
  callMs: [duration, 'How long a client waits for a call.'],
});

// A relative folder would mean another place to each process that reads it.
const folder = matching(/^(?:~$|~?[\\/]|[A-Za-z]:[\\/])/, 'a full path, or one that starts with ~/');

const byProject = mapOf(
  object<ProjectLimits>({
    enabled: [flag, 'False switches it off there. True chooses it for a folder in which the entry `*` is off.'],
    disabledIn: [strings, 'The client ids in which it is off there.'],
    tools: [tools, 'Further lists that its tools must pass there.'],
  }),
  folder,
);

const watch = leaf<boolean | string[]>(
  { anyOf: [{ type: 'boolean' }, { type: 'array', items: { type: 'string', minLength: 1 } }] },
  'true, false, or a list of paths',
  (value) =>
    typeof value === 'boolean' ||
    (Array.isArray(value) && value.every((path) => typeof path === 'string' && path !== '')),
);

const share = leaf<boolean | 'project'>(
  { enum: [true, false, 'project'] },
  'true, false or "project"',
  (value) => typeof value === 'boolean' || value === 'project',
);

const serverOptions: SchemaFields<ServerOptions> = {
  why: [text, 'What it is for.'],
  notes: [text, 'Anything else worth remembering.'],
  lazy: [flag, 'Whether to start it only at the first real request.'],
  pin: [choice('warn', 'enforce', 'off'), '`enforce` hides changed tools until they are accepted.'],
  trace: [flag, 'Whether the call log also stores arguments and results.'],
  watch: [watch, 'Restart it when its source changes, or when the listed files and folders do.'],
  share: [share, 'One process for all connections, or with `project` one for each project. They share its state.'],
  stopDetached: [flag, 'Also stop the programs that it let go on purpose, such as a daemon in a session of its own.'],
  needsService: [text, 'The host service that must be up before a call.'],
  restart: [restart, 'Overrides `restart` for this server.'],
  health: [health, 'Overrides `health` for this server.'],
};

export const OWN_OPTIONS = Object.keys(serverOptions);

const ownOptions = Object.fromEntries(
  Object.entries<readonly [Schema<unknown>, string]>(serverOptions).map(([option, [rule, meaning]]) => [
    option,
    [nullable(rule), meaning] as const,
  ]),
) as SchemaFields<OwnOptions>;

const ownOptionsIn = mapOf(
  object<NonNullable<InventoryEntry['ownOptionsIn']>[string]>({
    ...ownOptions,
    clients: [mapOf(object<OwnOptions>(ownOptions)), 'The same for one client, by its id.'],
  }),
  matching(/^(?:user$|~$|~?[\\/]|[A-Za-z]:[\\/])/, '`user`, a full path, or one that starts with ~/'),
);

export const entrySchema = object<InventoryEntry>(
  {
    command: [filled, 'The program to start.'],
    args: [strings, 'Its arguments.'],
    env: [stringMap, 'Added variables. Values may hold ${env:X} and ${secret:X}.'],
    cwd: [text, "Its working directory; by default the client's."],
    envFile: [filled, 'A file of further variables. The client reads it, so only clients that have this field get it.'],
    url: [filled, 'The address of a remote server.'],
    transport: [choice('stdio', 'http', 'sse'), 'For a `url`: `http` (streamable, the default) or `sse`.'],
    headers: [stringMap, 'Request headers. Values may hold ${env:X} and ${secret:X}.'],
    clients: [strings, 'The client ids that get it. Absent is all; [] is none.'],
    projects: [listOf(folder), 'The folders, with all below them, in which it is offered. Absent is everywhere.'],
    byProject: [byProject, 'Further limits by folder, each for all below it too.'],
    enabled: [flag, 'False takes it out of every client. With no `command` or `url`, it switches adopted servers off.'],
    disabledIn: [strings, 'The client ids in which its relay offers nothing and starts nothing.'],
    exceptOwnIn: [listOf(folder), 'Projects whose own server of this name ignores `enabled` and `disabledIn`.'],
    supervise: [flag, 'False writes it into clients without the relay.'],
    tools: [tools, 'Which tools are shown.'],
    ownToolsIn: [mapOf(tools, folder), 'By project, what its own server of this name has in place of `tools`.'],
    timeouts: [timeouts, "Written into a client's entry that has a field for them and sets none itself."],
    ...serverOptions,
    ownOptionsIn: [
      ownOptionsIn,
      "By project, or under `user`, the options that its own server of this name has in place of the entry's.",
    ],
  },
  { conflict: ({ command, url }) => command !== undefined && url !== undefined && 'Give `command` or `url`, not both' },
);

const serviceCommand: SchemaFields<ServiceCommand> = {
  command: [filled, 'The program to run.'],
  args: [strings, 'Its arguments.'],
  cwd: [text, 'Its working directory.'],
  env: [stringMap, 'Added variables.'],
};

const serviceStart = object<ServiceCommand>(serviceCommand, {
  required: ['command'],
  example: '{"command": "docker", "args": ["start", "db"]}',
});

const serviceStop = object<NonNullable<ServiceEntry['stop']>>(
  { ...serviceCommand, match: [filled, 'Also stop processes whose command line holds this text.'] },
  {
    example: '{"match": "text in its command line"} or {"command": "docker", "args": ["stop", "db"]}',
    conflict: ({ command, args, cwd, env }) =>
      command === undefined && (args ?? cwd ?? env) !== undefined && '`args`, `cwd` and `env` need a `command`',
  },
);

const tcpAddress = leaf<string | number>(
  { anyOf: [{ type: 'string' }, { type: 'integer' }] },
  'a port, or "host:port"',
  (value) => typeof value === 'string' || Number.isSafeInteger(value),
);

// Addresses may hold references, so they are checked when they are used.
const serviceProbe = object<ServiceEntry['probe']>(
  {
    http: [text, 'A URL that answers when it is up.'],
    tcp: [tcpAddress, 'A port or host:port that accepts connections when it is up.'],
    process: [filled, 'Text in its command line.'],
  },
  {
    example: '{"http": "http://127.0.0.1:9222/"}, {"tcp": 5432} or {"process": "text in its command line"}',
    conflict: (probe) => Object.keys(probe).length !== 1 && 'Give exactly one of `http`, `tcp` and `process`',
  },
);

const service = object<ServiceEntry>(
  {
    label: [text, 'A name for people.'],
    why: [text, 'What it is for.'],
    notes: [text, 'Anything else worth remembering.'],
    requires: [strings, 'Services to start first.'],
    start: [serviceStart, 'How to start it.'],
    stop: [serviceStop, 'How to stop it, beyond signalling what we started.'],
    probe: [serviceProbe, 'How to tell that it is up.'],
    startTimeoutMs: [duration, 'How long it may take to come up.'],
  },
  { required: ['start', 'probe'] },
);

const webAddress = leaf<string>(
  { type: 'string', format: 'uri' },
  'an address that starts with http:// or https://',
  (value) => typeof value === 'string' && URL.canParse(value) && /^https?:$/.test(new URL(value).protocol),
);

const httpClient = object<Section<'httpClients'>[string]>({
  url: [webAddress, "Its base address, where that is not the client's default."],
  key: [text, 'Its API key, as ${secret:X} or ${env:X}.'],
});

const history = object<Partial<HistoryPolicy>>({
  maxDays: [positive, 'Older events are deleted.'],
  maxMegabytes: [positive, 'Past this size, the oldest events are deleted.'],
});

const redact = object<Section<'redact'>>({
  secret: [strings, 'Variables, headers, flags and URL parameters whose values are always hidden, by name.'],
  plain: [strings, 'Names whose values are shown, or the values themselves. What secrets.json holds stays hidden.'],
});

export const portSchema = range('integer', 0, 65535);

export const configSchema = object<Config>({
  $schema: [text, 'Where editors find this schema.'],
  version: [range('integer', 1), "This file's format."],
  dashboardPort: [portSchema, 'The port on 127.0.0.1. 0 is off.'],
  restart: [restart, 'When a server that died is started again.'],
  health: [health, 'When a silent server counts as hung.'],
  history: [history, "The event log's caps."],
  notifications: [flag, 'Desktop notifications when a server fails and when it recovers.'],
  redact: [redact, 'Corrects what counts as a secret.'],
  servers: [mapOf(entrySchema), 'The inventory, by server name.'],
  services: [mapOf(service), 'Host programs that servers depend on, by name.'],
  httpClients: [
    mapOf(httpClient),
    'The clients that are managed through their HTTP API, by id. One that is not named here is never called.',
  ],
});

export function configJsonSchema(): string {
  const schema = { $schema: 'http://json-schema.org/draft-07/schema#', ...configSchema.jsonSchema };
  return `${JSON.stringify(schema, null, 2)}\n`;
}
