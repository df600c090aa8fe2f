import { diffChanges, summariseChanges } from '../catalog/describe.ts';
import { changesOf, type ToolRecord } from '../catalog/pins.ts';
import { isOf, readRecords, type StoredRecord } from '../catalog/records.ts';
import { ownCommand } from '../config/own-command.ts';
import type { ServerIdentity, ServerSelector } from '../core/servers.ts';
import type { InventoryEntry } from '../core/settings.ts';
import { isWithin } from '../system/folders.ts';
import type { Context } from './context.ts';
import { type KnownServer, type LoadedServers, loggedName, rankOf } from './load.ts';
import { checkKnown, namesOf } from './select.ts';

export interface PinChange {
  name: string;
  /** The clients and projects in which this server was seen. */
  seenBy: Omit<ServerIdentity, 'name'>[];
  summary: string;
  diff: string;
  /** The changed tools are hidden until they are accepted. */
  enforced: boolean;
}

/** The `pin` of each server whose tools a record holds. A project's own server comes before a user-wide one. */
function pinsOf(
  { name, seenBy }: ToolRecord,
  { servers, settings }: Pick<LoadedServers, 'servers' | 'settings'>,
): InventoryEntry['pin'][] {
  const named = servers
    .filter((server) => loggedName(server) === name)
    .sort((a, b) => rankOf(a.configured) - rankOf(b.configured));
  const holders = seenBy.flatMap(({ client, project }) => {
    const isInReach = (server: KnownServer): boolean =>
      server.client === client && (server.project === null || isWithin(project ?? '', server.project));
    return named.find(isInReach) ?? [];
  });
  return holders.length > 0
    ? holders.map(({ entry }) => entry?.pin)
    : [(named[0]?.entry ?? settings.servers[name])?.pin];
}

/** What awaits acceptance in one record, if anything does. */
export function pinChangeOf(
  { record }: StoredRecord,
  known: Pick<LoadedServers, 'servers' | 'settings' | 'redactor'>,
): PinChange | undefined {
  const { name, seenBy } = record;
  const pins = pinsOf(record, known);
  const changes = pins.every((pin) => pin === 'off') ? undefined : changesOf(record);
  if (!changes) return undefined;
  const enforced = pins.includes('enforce');
  return known.redactor.data({
    name,
    seenBy,
    summary: summariseChanges(changes),
    diff: diffChanges(changes),
    enforced,
  });
}

/** The latest record of a server's tools. */
export function recordOf(records: readonly StoredRecord[], who: ServerIdentity): StoredRecord | undefined {
  return records.find(({ record }) => isOf(record, who));
}

export function chosenRecords(
  context: Context,
  known: LoadedServers,
  { name, client, project }: Partial<ServerSelector>,
): StoredRecord[] {
  const { records } = readRecords(context.stateDir, name);
  if (name !== undefined && records.length === 0) checkKnown('server', [name], namesOf(known.servers));
  return records.filter(({ record }) =>
    isOf(record, { name: record.name, client: client ?? null, project: project ?? null }),
  );
}

/** The servers whose tools or package version have changed since they were pinned. */
export function pinChangesIn(context: Context, known: LoadedServers, selector: Partial<ServerSelector>): PinChange[] {
  return chosenRecords(context, known, selector).flatMap((stored) => pinChangeOf(stored, known) ?? []);
}

export function describePinChange({ name, summary }: PinChange, { caller }: Partial<Context> = {}): string {
  const way = caller?.isPage
    ? 'Its page has the diff, for you to accept.'
    : `Its history has the diff, which the user accepts with: ${ownCommand('pin', name)}`;
  return `${name} has changed since it was pinned (${summary}). ${way}`;
}
