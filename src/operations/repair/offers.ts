import { mapConcurrently } from '../../core/concurrency.ts';
import type { ServerIdentity, ServerSelector } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import { findRunning, type Running } from '../../servers/copies/running.ts';
import { loadServers } from '../../servers/load.ts';
import { type Examined, examineAll } from '../diagnosis/examine.ts';
import type { Examination } from './look.ts';
import { isFor, proposalOf, proposeRepair } from './propose.ts';
import type { ProposedRepair } from './result.ts';
import { findSetupRepairs } from './setup/find.ts';

export interface RepairOffers {
  /** Each server with a fault that is known already, and what `repair` would try first. */
  servers: (ServerIdentity & { repair: ProposedRepair | null })[];
  /** The repairs of the set-up that are for none of them. */
  others: ProposedRepair[];
}

/** What `repair` would do for each of the examined servers, in their order. `others` are for none of them. */
export async function proposalsFor(
  context: Context,
  seen: { running: Running; examined: readonly Examined[] },
  scope: Partial<ServerSelector>,
): Promise<{ repairs: (ProposedRepair | null)[]; others: ProposedRepair[] }> {
  const ofSetup = await findSetupRepairs(context, seen, scope);
  const others = new Set(ofSetup);
  const repairs = await mapConcurrently(seen.examined, async (it) => {
    const setup = ofSetup.find((repair) => isFor(repair, it));
    if (setup) others.delete(setup);
    return setup
      ? proposalOf(setup)
      : seen.running.known.redactor.data(await proposeRepair(context, it, scope.name !== undefined));
  });
  return { repairs, others: [...others].map(proposalOf) };
}

/** Examines the servers whose faults are known already, from their records. It starts no server. */
export async function lookAtKnownFaults(context: Context): Promise<Examination> {
  const known = await loadServers(context);
  const running = await findRunning(context, known, known.servers);
  const faulty = known.servers.filter((server) => running.copiesOf(server).some(({ fault }) => fault));
  const quiet = { ...context, progress: () => {} };
  return { running, examined: await examineAll(quiet, faulty, running, { triesNothing: true }) };
}

/** The repairs that can be found without starting a server. */
export async function repairOffers(context: Context): Promise<RepairOffers> {
  const seen = await lookAtKnownFaults(context);
  const { repairs, others } = await proposalsFor(context, seen, {});
  const servers = seen.examined.map(({ report: { name, client, project } }, index) => ({
    name,
    client,
    project,
    repair: repairs[index] ?? null,
  }));
  return { servers, others };
}
