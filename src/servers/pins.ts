import { diffChanges, summariseChanges } from '../catalog/describe.ts';
import { accepted, changesOf } from '../catalog/pins.ts';
import { isOf, readRecords, type StoredRecord, saveRecord } from '../catalog/records.ts';
import { ownCommand } from '../config/own-command.ts';
import { askRelay } from '../control/client.ts';
import type { ServerIdentity, ServerSelector } from '../core/servers.ts';
import type { Context } from './context.ts';
import { type LoadedServers, loadServers } from './load.ts';
import { unknownServer } from './select.ts';

export interface PinChange {
  name: string;
  /** The clients and projects in which this server was seen. */
  seenBy: Omit<ServerIdentity, 'name'>[];
  summary: string;
  diff: string;
  /** The changed tools are hidden until they are accepted. */
  enforced: boolean;
}

/** What awaits acceptance in one record, if anything does. */
export function pinChangeOf(
  { record }: StoredRecord,
  { settings, redactor }: Pick<LoadedServers, 'settings' | 'redactor'>,
): PinChange | undefined {
  const { name, seenBy } = record;
  const pin = settings.servers[name]?.pin;
  const changes = pin === 'off' ? undefined : changesOf(record);
  return (
    changes &&
    redactor.data({
      name,
      seenBy,
      summary: summariseChanges(changes),
      diff: diffChanges(changes),
      enforced: pin === 'enforce',
    })
  );
}

/** The latest record of a server's tools. */
export function recordOf(records: readonly StoredRecord[], who: ServerIdentity): StoredRecord | undefined {
  return records.find(({ record }) => isOf(record, who));
}

function chosenRecords(
  context: Context,
  known: LoadedServers,
  { name, client, project }: Partial<ServerSelector>,
): StoredRecord[] {
  const { records } = readRecords(context.stateDir, name);
  if (name !== undefined && records.length === 0 && !known.servers.some((server) => server.name === name)) {
    throw unknownServer(name, known.servers);
  }
  return records.filter(({ record }) =>
    isOf(record, { name: record.name, client: client ?? null, project: project ?? null }),
  );
}

/** The servers whose tools or package version have changed since they were pinned. */
export function pinChangesIn(context: Context, known: LoadedServers, selector: Partial<ServerSelector>): PinChange[] {
  return chosenRecords(context, known, selector).flatMap((stored) => pinChangeOf(stored, known) ?? []);
}

export async function pinChanges(context: Context, selector: Partial<ServerSelector> = {}): Promise<PinChange[]> {
  return pinChangesIn(context, await loadServers(context), selector);
}

/** Accepts what was last seen of a server, and has its live relays show the tools that they were hiding. */
export async function acceptPins(context: Context, selector: ServerSelector): Promise<PinChange[]> {
  const known = await loadServers(context);
  const changes = chosenRecords(context, known, selector).flatMap((stored) => {
    const change = pinChangeOf(stored, known);
    if (change) saveRecord({ ...stored, record: accepted(stored.record) });
    return change ?? [];
  });
  if (changes.some(({ enforced }) => enforced)) {
    const relays = known.servers.flatMap((server) => (server.name === selector.name ? server.relays : []));
    await Promise.allSettled(relays.map(({ relay }) => askRelay(context, relay, 'reload', {})));
  }
  return changes;
}

export function describePinChange({ name, summary }: PinChange): string {
  return `${name} has changed since it was pinned (${summary}). Its history has the diff, which the user accepts with: ${ownCommand('pin', name)}`;
}
