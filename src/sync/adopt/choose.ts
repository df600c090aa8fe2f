import type { ClientsReading } from '../../clients/discover.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { valueAt } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import type { Settings } from '../../core/settings.ts';
import type { Advised, Way } from '../../core/ways.ts';
import { type Notice, notice } from '../engine/plan.ts';
import { isAskedProject, isSelected, isWritable, type Selection } from '../engine/selection.ts';
import { hasDeadLauncher } from '../entries/mend.ts';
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
): Advised | undefined {
  const ways = [{ kind: 'include', name: server.name, verb: 'adopt' } as const];
  const isNamed = selection.names.includes(server.name);
  if (!isWritable(server)) return { message: `A ${server.scope} file is not ours to change.` };
  if (server.supervised || server.isManager) return undefined;
  if (valueAt(servers, server.name, 'supervise') === false)
    return { message: 'The inventory sets `supervise` to false for it.' };
  if (!server.enabled && !isNamed) return { message: 'It is switched off.', ways };
  if (server.transport !== 'stdio' && !isNamed)
    return { message: 'It is remote, and its client may hold its login.', ways };
  return risk && !isNamed ? { message: risk, ways } : undefined;
}

function projectObstacle(server: ConfiguredServer, selection: Selection, canOverride: boolean): Advised | undefined {
  if (server.scope !== 'project' || server.override || isAskedProject(selection, server.project)) return undefined;
  const ways: Way[] = server.project === null ? [] : [{ kind: 'project', project: server.project }];
  if (canOverride) ways.push({ kind: 'adopt-privately' });
  return { message: "A project's file is often committed, and the relay's path exists only here.", ways };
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
      const message = overrides ? overrideObstacle(reading, server) : undefined;
      const obstacle = overrides ? message && { message } : projectObstacle(server, selection, canOverride);
      // A relay that works needs nothing done, so there is no skip to tell of.
      const isDone = server.supervised && !hasDeadLauncher(machine, server);
      return {
        server,
        risk,
        overrides,
        isSilent: Boolean(obstacle) && isDone,
        reason: obstacle || reasonToSkip(server, selection, settings, risk),
      };
    });
  return {
    chosen: judged.flatMap(({ server, reason, overrides }) => (reason || overrides ? [] : [server])),
    overridden: judged.flatMap(({ server, reason, overrides }) => (!reason && overrides ? [server] : [])),
    notices: judged.flatMap(({ server, risk, reason, isSilent }) => {
      if (isSilent) return [];
      if (reason) return notice('skipped', reason.message, server, ...(reason.ways ?? []));
      return risk ? notice('note', `${risk} If it is denied access, release it.`, server) : [];
    }),
  };
}
