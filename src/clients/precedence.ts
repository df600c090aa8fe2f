import type { ConfiguredServer } from '../core/client-entries.ts';
import { groupBy } from '../core/group-by.ts';
import { canonical } from '../system/folders.ts';
import type { ClientSettings } from './client-settings.ts';
import { type ClientFile, rankOf } from './files.ts';
import { type LaunchView, launchView } from './launch-view.ts';
import { awaitsApproval } from './switches.ts';

export interface Sourced {
  server: ConfiguredServer;
  source: ClientFile;
}

/** Sets `overriddenBy` among one client's entries, which come with each scope's weakest first. */
export function applyPrecedence(found: readonly Sourced[], { client, current }: ClientSettings): void {
  const rank = ({ server, source }: Sourced): number => rankOf({ ...source, scope: server.scope });
  // The entries of a name that apply here compete, and so do those of a name within each other project.
  const arenaOf = ({ server: { project } }: Sourced): string | null => {
    const folder = project === null ? null : canonical(project);
    return folder !== null && current.includes(folder) ? null : folder;
  };
  // Where we can read a client's approvals, an entry without one is known not to be loaded.
  const competes = ({ server, source }: Sourced): boolean => !source.rule.separate && !awaitsApproval(server, client);
  const namesakes = [...groupBy(found, ({ server }) => server.name).values()].filter(({ length }) => length > 1);
  for (const contest of namesakes.flatMap((entries) => [...groupBy(entries, arenaOf).values()])) {
    const rivals = contest.toSorted((a, b) => rank(a) - rank(b));
    const winner = rivals.findLast(competes) ?? rivals.findLast(({ source }) => !source.rule.separate);
    if (!winner) continue;
    for (const { server } of rivals.slice(0, rivals.indexOf(winner))) {
      server.overriddenBy = { scope: winner.server.scope, file: winner.server.file };
    }
  }
}

/** Equal for two entries that a client takes for the same server, whatever their names and variables. */
export const twinKey = ({ argv, url }: LaunchView): string => JSON.stringify([argv, url]);

export function twinKeyOf(server: ConfiguredServer, { machine }: ClientSettings): string {
  return twinKey(launchView(server, { ...machine.env, ...server.clientEnv, ...server.plugin?.env }));
}

/** Some clients leave out a plugin's server where the user has an entry for the same command or URL. */
export function hidePluginTwins(servers: readonly ConfiguredServer[], settings: ClientSettings): void {
  const ofPlugins = servers.filter(({ scope }) => scope === 'plugin');
  if (!settings.client.plugins?.hidesTwins || ofPlugins.length === 0) return;
  const isLoadedHere = ({ enabled, approved, disabledHere, overriddenBy, project }: ConfiguredServer): boolean =>
    enabled &&
    approved &&
    !disabledHere &&
    !overriddenBy &&
    (project === null || settings.current.includes(canonical(project)));
  const manual = groupBy(
    servers.filter((server) => server.scope !== 'plugin' && isLoadedHere(server)),
    (server) => twinKeyOf(server, settings),
  );
  for (const server of ofPlugins) {
    const [twin] = manual.get(twinKeyOf(server, settings)) ?? [];
    if (twin) server.overriddenBy = { scope: twin.scope, file: twin.file };
  }
}
