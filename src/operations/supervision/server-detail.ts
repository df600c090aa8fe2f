import { readRecords, type StoredRecord } from '../../catalog/records.ts';
import { isToolShown, toolListsIn } from '../../catalog/tool-lists.ts';
import { HOUR_MS } from '../../core/clock.ts';
import { messageOf } from '../../core/errors.ts';
import { stringAt } from '../../core/json.ts';
import { isAbout, type ServerIdentity } from '../../core/servers.ts';
import type { ToolLists } from '../../core/settings.ts';
import { printable, truncate } from '../../core/text.ts';
import { estimateTokens } from '../../core/tokens.ts';
import type { Context } from '../../servers/context.ts';
import { loadServers } from '../../servers/load.ts';
import { type PinChange, pinChangeOf, recordOf } from '../../servers/pins.ts';
import type { LoggedEvent } from '../../store/events.ts';
import { type EventLog, readEventLog, type ToolUsage } from '../../store/reader.ts';
import { averaged, type Point } from './trends.ts';

const MAX_EVENTS = 200;
const CHART_POINTS = 120;
const MAX_DESCRIPTION_LENGTH = 2000;

export interface DetailQuery extends ServerIdentity {
  /** The row's live connection. */
  relay: string | null;
  /** How far back the charts go. */
  hours: number;
}

export interface ToolDetail {
  name: string;
  description: string;
  tokens: number;
  /** False where a list of allowed or denied tools hides it. */
  shown: boolean;
  calls: number;
  errors: number;
  meanMs: number | null;
}

export interface ServerDetail {
  /** The latest ones, oldest first. */
  events: LoggedEvent[];
  points: Point[];
  /** Of this client in this project. The status counts a user-wide server's calls in every project. */
  calls: number;
  /** Null where they were never listed. */
  tools: ToolDetail[] | null;
  pinChange: PinChange | null;
  /** Why the event log could not be read. The rest is still given. */
  logProblem: string | null;
}

interface Logged extends Pick<ServerDetail, 'events' | 'points' | 'logProblem'> {
  usage: ToolUsage[];
}

function readLogged(log: EventLog, query: DetailQuery): Logged {
  const { name, project, relay, hours } = query;
  const selector = { name, project: project ?? undefined };
  const isOurs = (row: ServerIdentity): boolean => isAbout(query, row);
  const events = log.events({ ...selector, limit: MAX_EVENTS * 5 }).filter(isOurs);
  const relays = new Set([relay, ...events.map((event) => event.relay)]);
  const samples = log.samples(selector, Date.now() - hours * HOUR_MS).filter((sample) => relays.has(sample.relay));
  return {
    events: events.slice(-MAX_EVENTS),
    points: averaged(samples, (hours * HOUR_MS) / CHART_POINTS),
    usage: log.usage(selector).filter(isOurs),
    logProblem: null,
  };
}

function toolsOf({ record }: StoredRecord, lists: ToolLists[], usage: ToolUsage[]): ToolDetail[] {
  return record.latest.tools.map(({ definition }) => {
    const uses = usage.filter(({ tool }) => tool === definition.name);
    const sum = (amount: (use: ToolUsage) => number): number => uses.reduce((total, use) => total + amount(use), 0);
    const calls = sum((use) => use.calls);
    return {
      name: printable(definition.name),
      description: truncate(printable(stringAt(definition, 'description') ?? ''), MAX_DESCRIPTION_LENGTH),
      tokens: estimateTokens(definition),
      shown: isToolShown(definition.name, lists),
      calls,
      errors: sum((use) => use.errors),
      meanMs: calls === 0 ? null : sum((use) => use.meanMs * use.calls) / calls,
    };
  });
}

/** All that is on record of one row of the status. It starts nothing. */
export async function serverDetail(context: Context, query: DetailQuery): Promise<ServerDetail> {
  const known = await loadServers(context);
  const namesakes = known.servers.filter(({ name }) => name === query.name);
  const running = namesakes.find(({ relays }) => relays.some(({ relay }) => relay === query.relay));
  const server = running ?? namesakes.find((candidate) => isAbout(candidate, query));
  const { usage, ...logged } = await readEventLog(context.stateDir, (log) => readLogged(log, query)).catch(
    (error): Logged => ({ events: [], points: [], usage: [], logProblem: messageOf(error) }),
  );
  const stored = recordOf(readRecords(context.stateDir, query.name).records, query);
  return known.redactor.data({
    ...logged,
    calls: usage.reduce((sum, { calls }) => sum + calls, 0),
    tools: stored
      ? toolsOf(stored, toolListsIn(server?.entry, query, context.userHome, server?.configured?.tools), usage)
      : null,
    pinChange: (stored && pinChangeOf(stored, known)) ?? null,
  });
}
