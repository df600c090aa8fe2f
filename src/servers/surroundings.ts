// What the dashboard takes from the places where the user works, so that it need not take it from the port's holder.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { placeVariables } from '../../plugins/places.ts';
import { loadClients } from '../clients/descriptors.ts';
import { liveRelays } from '../control/client.ts';
import { attempt } from '../core/attempt.ts';
import { variableIn, withVariables } from '../core/environment.ts';
import type { Machine } from '../core/machine.ts';
import { isSecretName } from '../core/redaction/names.ts';
import { listOf, mapOf, number, stored, text } from '../core/schema.ts';
import type { Environment } from '../core/servers.ts';
import { canonical, currentProjects } from '../system/folders.ts';
import { readJsonObject } from '../system/json-file.ts';
import { hostProcesses } from '../system/processes/host-processes.ts';
import { readVersioned, writeVersioned } from '../system/versioned-file.ts';
import type { Context } from './context.ts';
import { findWindows } from './processes/client-windows.ts';
import { ProcessList } from './processes/process-list.ts';

const VERSION = 1;
const MAX_KEPT = 30;

interface Surroundings {
  /** Where managers were started, the latest first. */
  folders: string[];
  /** Those that say where clients keep their files. */
  variables: Record<string, string>;
  /** The clients' processes whose managers have had their say, which each has once. */
  windows: number[];
}

const RECORD = stored<Surroundings>({ folders: listOf(text), variables: mapOf(text), windows: listOf(number) });

const recordFile = (stateDir: string): string => join(stateDir, 'surroundings.json');
const read = (stateDir: string): Surroundings | undefined =>
  attempt(() => readVersioned(recordFile(stateDir), VERSION, RECORD));

function variableNames(machine: Machine): string[] {
  const { clients } = loadClients(machine);
  const switches = clients.flatMap(({ sandbox, trust }) => [sandbox, ...(trust?.gate?.overrides ?? [])]);
  const names = [...placeVariables(clients), ...switches.flatMap((one) => one?.variable ?? [])];
  // A user's own descriptor can name any variable.
  return [...new Set(names)].filter((name) => !isSecretName(name));
}

const isNewerFormat = (stateDir: string): boolean =>
  Number(attempt(() => readJsonObject(recordFile(stateDir)).version)) > VERSION;

/** Records the folder and the variables of a terminal or a client's window. It never fails, and spares a newer format. */
export function noteSurroundings(context: Context): void {
  attempt(() => {
    const { stateDir, caller, cwd, env } = context;
    if (isNewerFormat(stateDir)) return;
    // Nothing reports a damaged record, so it is begun again.
    const old = read(stateDir) ?? { folders: [], variables: {}, windows: [] };
    if (caller.pid !== undefined && old.windows.includes(caller.pid)) return;
    const given = variableNames(context).flatMap((name) => {
      const value = variableIn(env, name);
      return value ? [[name, value] as const] : [];
    });
    // A client that passes on only some variables cannot tell us that the others are unset.
    const client = loadClients(context).clients.find(({ id }) => id === caller.client);
    const hasAll = caller.pid === undefined || client?.environment.inherits === 'all';
    writeVersioned(recordFile(stateDir), VERSION, {
      folders: [...new Set([caller.project ?? cwd, ...old.folders])].slice(0, MAX_KEPT),
      variables: { ...(!hasAll && old.variables), ...Object.fromEntries(given) },
      windows: [...(caller.pid === undefined ? [] : [caller.pid]), ...old.windows].slice(0, MAX_KEPT),
    } satisfies Surroundings);
  });
}

export interface OpenWindows extends Pick<Context, 'clientEnvironments'> {
  /** Those in which a relay or a client's window runs now. */
  folders: string[];
}

export async function openWindows(context: Context): Promise<OpenWindows> {
  const [{ relays }, table] = await Promise.all([
    liveRelays({ ...context, isPassive: true }),
    hostProcesses(context.platform).catch(() => []),
  ]);
  const processes = new ProcessList(table, context);
  const windows = findWindows(processes, loadClients(context).clients, context);
  const clientEnvironments = windows.flatMap(({ client, project, process }) => {
    const env = client?.environment.asStarted ? processes.environmentOf(process) : undefined;
    // A program that sets its title can overwrite what the system shows of its environment.
    return client && env && variableIn(env, 'PATH') ? { client: client.id, project, env } : [];
  });
  const folders = [...new Set([...relays, ...windows].flatMap(({ project }) => project ?? []))].sort();
  return { folders, clientEnvironments };
}

/** The projects and the environment by which every manager of this user sees the machine alike. */
export function commonView(machine: Machine, open: readonly string[]): { projects: string[]; env: Environment } {
  const record = read(machine.stateDir);
  const home = canonical(machine.userHome);
  const projects = [...(record?.folders ?? []), ...open]
    .filter(existsSync)
    .flatMap((cwd) => currentProjects({ ...machine, cwd }).reverse())
    .filter((folder) => folder !== home && folder !== machine.stateDir && folder !== join(folder, '..'));
  const recorded = record && variableNames(machine).map((name) => [name, record.variables[name]] as const);
  const env = Object.entries(withVariables(machine.env, Object.fromEntries(recorded ?? [])));
  return { projects: [...new Set(projects)], env: Object.fromEntries(env.filter(([, value]) => value !== undefined)) };
}
