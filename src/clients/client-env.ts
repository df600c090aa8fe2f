import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { resolvePathRule } from '../../plugins/places.ts';
import type { ConfiguredServer } from '../core/client-entries.ts';
import { groupBy } from '../core/group-by.ts';
import { isObject } from '../core/json.ts';
import { ancestors } from '../system/disk.ts';
import type { ClientSettings, SettingValue } from './client-settings.ts';
import { distrustOf } from './trust-gate.ts';

type Variables = Record<string, string>;

function variablesOf(found: readonly SettingValue[]): Variables {
  const members = found.flatMap(({ value }) => Object.entries(isObject(value) ? value : {}));
  return Object.fromEntries(members.map(([name, value]) => [name, String(value)]));
}

/** The first `.env` file that the client finds, from the project upwards and then in its fixed places. */
function dotenvOf(settings: ClientSettings, project: string): Variables {
  const { client, machine, documents } = settings;
  if (client.environment.files.length === 0) return {};
  const paths = client.environment.files.flatMap((rule) => resolvePathRule(rule, machine) ?? []);
  const relative = paths.filter((path) => !isAbsolute(path));
  // A variable such as NODE_OPTIONS runs code, so a clone's file must not reach a probe.
  const folders =
    relative.length > 0 && settings.trusts(project) && !distrustOf(settings, project) ? ancestors(project) : [];
  const candidates = [...folders.flatMap((folder) => relative.map((path) => join(folder, path))), ...paths];
  const file = candidates.find((path) => isAbsolute(path) && existsSync(path));
  const variables = Object.entries(file === undefined ? {} : documents.variables(file));
  return Object.fromEntries(variables.filter(([name]) => machine.env[name] === undefined));
}

/** The variables that a client takes from its own settings, for a server that runs in this project. */
export function clientEnvIn(
  settings: ClientSettings,
  project: string,
  found = settings.client.environment.settings.flatMap((setting) => settings.values(setting)),
): Pick<ConfiguredServer, 'clientEnv' | 'projectEnv'> {
  const folders = found.some(({ shipped }) => shipped) && settings.trusts(project) ? settings.governing(project) : [];
  return {
    clientEnv: { ...dotenvOf(settings, project), ...variablesOf(found.filter(({ shipped }) => !shipped)) },
    projectEnv: variablesOf(found.filter((set) => set.shipped && folders.includes(set.project ?? ''))),
  };
}

export function applyClientEnv(servers: readonly ConfiguredServer[], settings: ClientSettings): void {
  const { environment } = settings.client;
  if (environment.settings.length + environment.files.length === 0) return;
  const found = environment.settings.flatMap((setting) => settings.values(setting));
  for (const [project, inProject] of groupBy(servers, (server) => server.project)) {
    const variables = clientEnvIn(settings, project ?? settings.current.at(-1) ?? settings.machine.cwd, found);
    for (const server of inProject) Object.assign(server, variables);
  }
}
