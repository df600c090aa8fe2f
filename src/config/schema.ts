import * as z from 'zod';
import { serviceFaults } from '../../supervisor/services/graph.ts';
import type { InventoryEntry, ServiceEntry } from '../core/settings.ts';

const duration = (meaning: string): z.ZodNumber => z.number().min(0).describe(meaning);
const strings = z.array(z.string());
const stringMap = z.record(z.string(), z.string());

const restart = z
  .strictObject({
    initialDelayMs: duration('The first restart is immediate. This is the wait before the second; it then doubles.'),
    maxDelayMs: duration('The longest wait between restarts.'),
    jitter: z.number().min(0).max(1).describe('Each wait is shortened at random by up to this fraction.'),
    delaysMs: z
      .array(z.number().min(0))
      .describe('Exact waits before the first, second and later restarts, in place of the above. The last repeats.'),
    stableAfterMs: duration('A server that stays connected this long starts its count of failures afresh.'),
    maxFailures: z.int().min(1).describe('This many failures in a row is `failed`.'),
    failedRetryMs: duration('How often a `failed` server is tried again without being called. 0 is never.'),
    queueWaitMs: duration('How long a request waits for a server that is starting or restarting.'),
  })
  .partial();

const health = z
  .strictObject({
    checkAfterMs: duration('A health check is sent after this much silence. 0 turns the checks off.'),
    remoteCheckAfterMs: duration('The same for a remote server, where each check counts against its rate limit.'),
    hangAfterMs: duration('An idle server that leaves a check unanswered this long is hung.'),
    hangLimitMs: duration('A server that is in a call or starting may be silent this long.'),
    handshakeWaitMs: duration("After this long, the relay answers the client's handshake for a slow server."),
    idleStopMs: duration('A server unused this long is stopped until its next call, and loses its state. 0 is never.'),
  })
  .partial();

const toolLists = z.strictObject({
  allow: strings.describe('Only these tools are listed and callable. `*` stands for any text.').optional(),
  deny: strings.describe('These tools are hidden and refused, even if allowed.').optional(),
});

export const inventoryEntrySchema = z
  .strictObject({
    command: z.string().min(1).describe('The program to start.'),
    args: strings.describe('Its arguments.'),
    env: stringMap.describe('Added variables. Values may hold ${env:X} and ${secret:X}.'),
    cwd: z.string().describe("Its working directory; by default the client's."),
    url: z.string().min(1).describe('The address of a remote server.'),
    transport: z.enum(['stdio', 'http', 'sse']).describe('For a `url`: `http` (streamable, the default) or `sse`.'),
    headers: stringMap.describe('Request headers. Values may hold ${env:X} and ${secret:X}.'),
    why: z.string().describe('What it is for.'),
    notes: z.string().describe('Anything else worth remembering.'),
    clients: strings.describe('The client ids that get it. Absent is all; [] is none.'),
    projects: strings.describe('The folders, with all below them, in which it is offered. Absent is everywhere.'),
    enabled: z.boolean().describe('False takes it out of every client.'),
    supervise: z.boolean().describe('False writes it into clients without the relay.'),
    lazy: z.boolean().describe('Whether to start it only at the first real request.'),
    tools: toolLists
      .extend({ clients: z.record(z.string(), toolLists).describe('Further lists, by client id.').optional() })
      .describe('Which tools are shown.'),
    pin: z.enum(['warn', 'enforce', 'off']).describe('`enforce` hides changed tools until they are accepted.'),
    trace: z.boolean().describe('Whether the call log also stores arguments and results.'),
    stopDetached: z.boolean().describe('Whether programs that it let go on purpose are stopped with it.'),
    timeouts: z.strictObject({ startupMs: duration('For the start.'), callMs: duration('For a call.') }).partial(),
    needsService: z.string().describe('The host service that must be up before a call.'),
    restart: restart.describe('Overrides `restart` for this server.'),
    health: health.describe('Overrides `health` for this server.'),
  })
  .partial()
  .refine(
    (entry) => entry.command === undefined || entry.url === undefined,
    'Give `command` or `url`, not both',
  ) satisfies z.ZodType<InventoryEntry>;

/** For a value that people write as one line of text, where zod would say only that it expected an object. */
const writtenAs = (example: string): z.core.$ZodObjectParams => ({
  error: ({ code }) => (code === 'invalid_type' ? `Write it as ${example}` : undefined),
});

const serviceCommand = {
  command: z.string().min(1).describe('The program to run.'),
  args: strings.describe('Its arguments.').optional(),
  cwd: z.string().describe('Its working directory.').optional(),
  env: stringMap.describe('Added variables.').optional(),
};

const serviceStop = z
  .strictObject(
    { ...serviceCommand, match: z.string().min(1).describe('Also stop processes whose command line holds this text.') },
    writtenAs('{"match": "text in its command line"} or {"command": "docker", "args": ["stop", "db"]}'),
  )
  .partial()
  .refine(
    ({ command, args, cwd, env }) => command !== undefined || (args ?? cwd ?? env) === undefined,
    '`args`, `cwd` and `env` need a `command`',
  );

// Addresses may hold references, so they are checked when they are used.
const serviceProbe = z
  .strictObject(
    {
      http: z.string().describe('A URL that answers when it is up.'),
      tcp: z
        .union([z.string(), z.int()], 'Give a port, or "host:port"')
        .describe('A port or host:port that accepts connections when it is up.'),
      process: z.string().min(1).describe('Text in its command line.'),
    },
    writtenAs('{"http": "http://127.0.0.1:9222/"}, {"tcp": 5432} or {"process": "text in its command line"}'),
  )
  .partial()
  .refine((probe) => Object.keys(probe).length === 1, 'Give exactly one of `http`, `tcp` and `process`');

const service = z.strictObject({
  label: z.string().describe('A name for people.').optional(),
  why: z.string().describe('What it is for.').optional(),
  notes: z.string().describe('Anything else worth remembering.').optional(),
  requires: strings.describe('Services to start first.').optional(),
  start: z
    .strictObject(serviceCommand, writtenAs('{"command": "docker", "args": ["start", "db"]}'))
    .describe('How to start it.'),
  stop: serviceStop.describe('How to stop it, beyond signalling what we started.').optional(),
  probe: serviceProbe.describe('How to tell that it is up.'),
  startTimeoutMs: duration('How long it may take to come up.').optional(),
}) satisfies z.ZodType<ServiceEntry>;

const httpClient = z
  .strictObject({
    url: z.url({ protocol: /^https?$/ }).describe("Its base address, where that is not the client's default."),
    key: z.string().describe('Its API key, as ${secret:X} or ${env:X}.'),
  })
  .partial();

export const dashboardPortSchema = z.int().min(0).max(65535).describe('The port on 127.0.0.1. 0 is off.');

export const configSchema = z
  .strictObject({
    $schema: z.string(),
    version: z.int().min(1).describe("This file's format."),
    dashboardPort: dashboardPortSchema,
    restart: restart.describe('When a server that died is started again.'),
    health: health.describe('When a silent server counts as hung.'),
    history: z
      .strictObject({
        maxDays: z.number().positive().describe('Older events are deleted.'),
        maxMegabytes: z.number().positive().describe('Past this size, the oldest events are deleted.'),
      })
      .partial()
      .describe("The event log's caps."),
    notifications: z.boolean().describe('Desktop notifications when a server fails and when it recovers.'),
    servers: z.record(z.string(), inventoryEntrySchema).describe('The inventory, by server name.'),
    services: z.record(z.string(), service).describe('Host programs that servers depend on, by name.'),
    redact: z.strictObject({ secret: strings, plain: strings }).partial().describe('Corrects what counts as a secret.'),
    httpClients: z
      .record(z.string(), httpClient)
      .describe(
        'The clients that are managed through their HTTP API, by id. One that is not named here is never called.',
      ),
  })
  .partial()
  .superRefine((config, context) => {
    for (const fault of serviceFaults(config)) context.addIssue({ code: 'custom', ...fault });
  });

export function configJsonSchema(): string {
  return `${JSON.stringify(z.toJSONSchema(configSchema, { target: 'draft-7' }), null, 2)}\n`;
}
