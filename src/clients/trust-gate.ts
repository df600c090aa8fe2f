// A client that starts no server, not even the user's own, in a folder that it does not trust.
import { dirname, isAbsolute } from 'node:path';
import type { Distrust } from '../core/client-entries.ts';
import { variableIn } from '../core/environment.ts';
import { canonical, isWithin } from '../system/folders.ts';
import type { ClientSettings } from './client-settings.ts';

/** Why the client starts no server in this folder. Null where it does, or has no such gate. */
export function distrustOf(settings: ClientSettings, folder: string): Distrust | null {
  const { client, machine } = settings;
  const { trust } = client;
  if (!trust?.gate) return null;
  const { overrides, enabled, parent, fix } = trust.gate;
  const because = (by: string, why: string): Distrust => ({
    by,
    reason: `${client.name} starts no server in ${folder}, because ${why}`,
  });

  const forced = overrides.find(({ variable, equals }) => variableIn(machine.env, variable) === equals);
  if (forced) return forced.trusts ? null : because(forced.variable, `${forced.variable} is ${forced.equals}.`);
  if (enabled && settings.values(enabled).findLast(({ shipped }) => !shipped)?.value === false) return null;

  const real = canonical(folder);
  const [record] = settings
    .values(trust)
    .flatMap(({ project, ...rest }) => (project && isAbsolute(project) && !rest.shipped ? { ...rest, project } : []))
    .filter(({ project, value }) => isWithin(real, canonical(value === parent ? dirname(project) : project)))
    .sort((a, b) => b.project.length - a.project.length);
  if (record && (record.value === trust.equals || record.value === parent)) return null;
  const file = record?.file ?? settings.userFileFor(trust) ?? client.name;
  return because(file, `${file} ${record ? `marks ${record.project} as untrusted` : 'does not trust it'}. ${fix}`);
}
