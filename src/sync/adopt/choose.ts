import type { ClientsReading } from '../../clients/discover.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { valueAt } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import type { Settings } from '../../core/settings.ts';
import { type Notice, notice } from '../engine/plan.ts';
import { isAskedProject, isSelected, isWritable, type Selection } from '../engine/selection.ts';
import { grantsAtRisk } from '../safeguards/grants.ts';

function reasonToSkip(
  server: ConfiguredServer,
  selection: Selection,
  { servers }: Settings,
  risk: string | undefined,
): string | undefined {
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
  return risk && !isNamed ? `${risk} Name it to adopt it anyway.` : undefined;
}

/** Parts the selected servers into those to adopt and what the user should know: why the rest are left, and any risk. */
export function chooseAdoptions(
  machine: Machine,
  { servers, clients }: ClientsReading,
  selection: Selection,
  settings: Settings,
): { chosen: ConfiguredServer[]; notices: Notice[] } {
  const judged = servers
    .filter((server) => isSelected(selection, server))
    .map((server) => {
      const client = clients.find(({ id }) => id === server.client);
      const risk = client && grantsAtRisk(machine, client, server);
      return { server, risk, reason: reasonToSkip(server, selection, settings, risk) };
    });
  return {
    chosen: judged.flatMap(({ server, reason }) => (reason ? [] : [server])),
    notices: judged.flatMap(({ server, risk, reason }) => {
      if (reason) return notice('skipped', reason, server);
      return risk ? notice('note', `${risk} If it is denied access, release it.`, server) : [];
    }),
  };
}
