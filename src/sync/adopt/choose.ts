import type { ClientsReading } from '../../clients/discover.ts';
import { ownCommand } from '../../config/own-command.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { valueAt } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import type { Settings } from '../../core/settings.ts';
import { type Notice, notice } from '../engine/plan.ts';
import { isAskedProject, isSelected, isWritable, type Selection } from '../engine/selection.ts';
import { grantsAtRisk } from '../safeguards/grants.ts';
import { overrideObstacle, overridePlaceOf } from './override.ts';

export interface AdoptionChoice {
  /** To be changed in place. */
  chosen: ConfiguredServer[];
  /** To get an override. */
  overridden: ConfiguredServer[];
  notices: Notice[];
}

/** Says whether a project's entry is to get an override, given that its client has them. */
export type WantsOverride = (server: ConfiguredServer) => boolean;

function reasonToSkip(
  server: ConfiguredServer,
  selection: Selection,
  { servers }: Settings,
  risk: string | undefined,
): string | undefined {
  const isNamed = selection.names.includes(server.name);
  if (!isWritable(server)) return `A ${server.scope} file is not ours to change.`;
  if (server.supervised || server.isManager) return undefined;
  if (valueAt(servers, server.name, 'supervise') === false) return 'The inventory sets `supervise` to false for it.';
  if (!server.enabled && !isNamed) return 'It is switched off. Name it to adopt it anyway.';
  if (server.transport !== 'stdio' && !isNamed)
    return 'It is remote, and its client may hold its login. Name it to adopt it.';
  return risk && !isNamed ? `${risk} Name it to adopt it anyway.` : undefined;
}

function projectObstacle(server: ConfiguredServer, selection: Selection, canOverride: boolean): string | undefined {
  if (server.scope !== 'project' || server.override || isAskedProject(selection, server.project)) return undefined;
  const privately = ` To supervise it and leave the file as it is, run: ${ownCommand('adopt', '--private')}`;
  return `A project's file is often committed, and the relay's path exists only here. Add --project to change it.${canOverride ? privately : ''}`;
}

/** Parts the selected servers into those to adopt and what the user should know: why the rest are left, and any risk. */
export function chooseAdoptions(
  machine: Machine,
  reading: ClientsReading,
  servers: readonly ConfiguredServer[],
  { selection, settings, wantsOverride }: { selection: Selection; settings: Settings; wantsOverride: WantsOverride },
): AdoptionChoice {
  const judged = servers
    .filter((server) => isSelected(selection, server))
    .map((server) => {
      const client = reading.clients.find(({ id }) => id === server.client);
      const risk = client && grantsAtRisk(machine, client, server);
      const canOverride = !server.supervised && !server.isManager && !!overridePlaceOf(machine, reading, server);
      const overrides = canOverride && wantsOverride(server);
      const obstacle = overrides ? overrideObstacle(reading, server) : projectObstacle(server, selection, canOverride);
      return { server, risk, overrides, reason: obstacle ?? reasonToSkip(server, selection, settings, risk) };
    });
  return {
    chosen: judged.flatMap(({ server, reason, overrides }) => (reason || overrides ? [] : [server])),
    overridden: judged.flatMap(({ server, reason, overrides }) => (!reason && overrides ? [server] : [])),
    notices: judged.flatMap(({ server, risk, reason }) => {
      if (reason) return notice('skipped', reason, server);
      return risk ? notice('note', `${risk} If it is denied access, release it.`, server) : [];
    }),
  };
}
