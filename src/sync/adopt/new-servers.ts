// Tells the servers that were added since `setup` from those that the user has left unsupervised on purpose.
import { join } from 'node:path';
import { type ClientsReading, readClients } from '../../clients/discover.ts';
import { prepareStateDir } from '../../config/load.ts';
import { attempt } from '../../core/attempt.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { unlessRefused } from '../../core/errors.ts';
import type { Machine } from '../../core/machine.ts';
import { listOf, nullable, stored, text } from '../../core/schema.ts';
import type { ServerIdentity } from '../../core/servers.ts';
import type { Settings } from '../../core/settings.ts';
import { canonical } from '../../system/folders.ts';
import { withOwnLock } from '../../system/locks.ts';
import { readVersioned, writeVersioned } from '../../system/versioned-file.ts';
import { readLedger } from '../engine/ledger.ts';
import { targetOf } from '../engine/selection.ts';
import { Safeguards } from '../safeguards/safeguards.ts';
import { chooseAdoptions } from './choose.ts';
import { overridePlaceOf, rehearseOverride } from './override.ts';
import { rehearseAdoption, writtenValueOf } from './rehearse.ts';

interface LeftAlone {
  servers: ServerIdentity[];
  /** Nothing in these is pointed out for as long as none of their servers is supervised. */
  clients: string[];
}

const VERSION = 1;
const schema = stored<LeftAlone>({
  servers: listOf(stored<ServerIdentity>({ name: text, client: nullable(text), project: nullable(text) })),
  clients: listOf(text),
});

const fileIn = (stateDir: string): string => join(stateDir, 'left-alone.json');
const read = (stateDir: string): LeftAlone | undefined =>
  attempt(() => readVersioned(fileIn(stateDir), VERSION, schema));

const keyOf = ({ name, client, project }: ServerIdentity): string =>
  JSON.stringify([name, client, project && canonical(project)]);
const isPlain = ({ supervised, isManager }: ConfiguredServer): boolean => !supervised && !isManager;
const identityOf = ({ name, client, project }: ServerIdentity): ServerIdentity => ({ name, client, project });

/** For a state folder from before the record: a server that was once adopted is released, and `setup` took whole clients. */
function inferred({ stateDir }: Machine, { servers, clients }: ClientsReading): LeftAlone | undefined {
  const adoptions = attempt(() => readLedger(stateDir).ledger.adoptions) ?? [];
  if (adoptions.length === 0) return undefined;
  const wasAdopted = ({ name, file, section }: ConfiguredServer): boolean =>
    adoptions.some(({ address, step }) => step.name === name && step.project === section && address.file === file);
  const left = servers.filter((server) => isPlain(server) && (server.scope === 'project' || wasAdopted(server)));
  return { servers: left.map(identityOf), clients: clients.map(({ id }) => id) };
}

interface Choice {
  /** The unsupervised servers that the user has just chosen to leave so. */
  servers?(server: ConfiguredServer): boolean;
  clients?: readonly string[];
  /** Begins the record with every unsupervised server, and does nothing where there is one. */
  first?: boolean;
}

/** Adds a choice to the record, and forgets the servers that are supervised now. */
export async function rememberLeftAlone(machine: Machine, { servers, clients = [], first }: Choice): Promise<void> {
  const { stateDir } = machine;
  prepareStateDir(stateDir);
  await withOwnLock(stateDir, () => {
    const recorded = read(stateDir);
    if (first && recorded) return;
    const reading = readClients(machine);
    const old = recorded ?? inferred(machine, reading);
    const chosen = reading.servers.filter((server) => isPlain(server) && (!old || servers?.(server)));
    const left = new Map([...(old?.servers ?? []), ...chosen].map((server) => [keyOf(server), identityOf(server)]));
    for (const server of reading.servers) if (server.supervised) left.delete(keyOf(server));
    const record = { servers: [...left.values()], clients: [...new Set([...(old?.clients ?? []), ...clients])] };
    // A hint is not worth failing a change that has been made, and a newer format is not ours to replace.
    attempt(() => {
      if (!recorded) readVersioned(fileIn(stateDir), VERSION, stored<object>({}));
      writeVersioned(fileIn(stateDir), VERSION, record);
    });
  });
}

function wouldAdopt(
  machine: Machine,
  reading: ClientsReading,
  safeguards: Safeguards,
  server: ConfiguredServer,
): boolean {
  const place = overridePlaceOf(machine, reading, server);
  const [target] = targetOf(machine, reading, server);
  const { name, section: project, location } = server;
  // An item of a list has no place of its own in an empty document.
  if (!target || location.entry.some((step) => typeof step === 'number')) return !server.sandboxed;
  const entry = { name, project, path: location.entry, value: writtenValueOf(reading, server) };
  const notes = unlessRefused(() =>
    place
      ? rehearseOverride(machine, reading, safeguards, server, place)
      : rehearseAdoption(machine, safeguards, target, entry),
  );
  return notes !== undefined;
}

/** The servers that have come since `setup` or the first `adopt`, and that can be supervised as they are. */
export function newServers(machine: Machine, reading: ClientsReading, settings: Settings): ConfiguredServer[] {
  const plain = reading.servers.filter((server) => isPlain(server) && !server.overriddenBy);
  // With no entry of ours at all, the user has not begun, or has uninstalled.
  const isInUse = !reading.servers.every(isPlain);
  const record = plain.length > 0 && isInUse && (read(machine.stateDir) ?? inferred(machine, reading));
  if (!record) return [];
  const left = new Set(record.servers.map(keyOf));
  const supervising = new Set(reading.servers.flatMap(({ supervised, client }) => (supervised ? client : [])));
  const added = plain.filter(
    (server) => !left.has(keyOf(server)) && (supervising.has(server.client) || !record.clients.includes(server.client)),
  );
  const rules = { selection: { names: [], clients: [] }, settings, wantsOverride: () => true };
  const { chosen, overridden } = chooseAdoptions(machine, reading, added, rules);
  const candidates = [...chosen, ...overridden];
  const safeguards = candidates.length > 0 && new Safeguards(machine, reading);
  return candidates.filter((server) => safeguards && wouldAdopt(machine, reading, safeguards, server));
}
