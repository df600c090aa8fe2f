// An override is a private entry of ours that outranks a project's entry, and whose relay runs what that entry says.
import type { ConfiguredServer } from '../core/client-entries.ts';
import { canonical } from '../system/folders.ts';
import type { ClientSettings } from './client-settings.ts';

const isOverride = ({ wrapper, scope }: ConfiguredServer): boolean =>
  wrapper?.kind === 'override' && scope !== 'project';

/** The entries that launch relays or servers, as they stand in files: an override in place of the entry that it runs. */
export const asWritten = (servers: readonly ConfiguredServer[]): ConfiguredServer[] => [
  ...new Set(servers.map((server) => server.override ?? server)),
];

/**
 * Makes one server of each override and the project's entry that it runs. Returns the overrides that were taken up.
 * One whose entry has left the project's file stays, switched off, so that it can be seen and released.
 */
export function joinOverrides(servers: readonly ConfiguredServer[], settings: ClientSettings): Set<ConfiguredServer> {
  const joined = new Set<ConfiguredServer>();
  for (const override of servers.filter(isOverride)) {
    const home = canonical(override.project ?? '');
    const followed = servers.filter(
      ({ name, scope, project }) =>
        scope === 'project' && name === override.wrapper?.name && settings.governing(project ?? '').includes(home),
    );
    for (const server of followed) {
      Object.assign(server, { override, wrapper: override.wrapper, supervised: true });
      if (server === followed.at(-1)) server.overriddenBy = null;
      joined.add(override);
    }
    if (followed.length === 0)
      Object.assign(override, { enabled: false, disabledBy: "its project's file, which lacks it" });
  }
  return joined;
}
