import type { ClientsReading } from '../../clients/discover.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { valueAt } from '../../core/json.ts';
import type { Settings } from '../../core/settings.ts';
import { type Notice, notice } from '../engine/plan.ts';
import { isAskedProject, isSelected, isWritable, type Selection } from '../engine/selection.ts';

function reasonToSkip(server: ConfiguredServer, selection: Selection, { servers }: Settings): string | undefined {
  const isNamed = selection.names.includes(server.name);
  if (!isWritable(server)) return `A ${server.scope} file is not ours to change.`;
  if (server.scope === 'project' && !isAskedProject(selection, server.project)) {
    return "A project's file is often committed, and the relay's path exists only here. Add --project to change it.";
  }
  if (server.supervised || server.isManager) return undefined;
  if (valueAt(servers, server.name, 'supervise') === false) return 'The inventory sets `supervise` to false for it.';
  if (!server.enabled && !isNamed) return 'It is switched off. Name it to adopt it anyway.';
  if (server.transport !== 'stdio' && !isNamed)
    return 'It is remote, and its client may hold its login. Name it to adopt it.';
  return undefined;
}

/** Parts the selected servers into those to adopt and the reasons for leaving the rest. */
export function chooseAdoptions(
  { servers }: ClientsReading,
  selection: Selection,
  settings: Settings,
): { chosen: ConfiguredServer[]; skipped: Notice[] } {
  const judged = servers
    .filter((server) => isSelected(selection, server))
    .map((server) => ({ server, reason: reasonToSkip(server, selection, settings) }));
  return {
    chosen: judged.flatMap(({ server, reason }) => (reason ? [] : [server])),
    skipped: judged.flatMap(({ server, reason }) => (reason ? [notice('skipped', reason, server)] : [])),
  };
}
