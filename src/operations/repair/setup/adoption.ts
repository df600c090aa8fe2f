import { resolve } from 'node:path';
import { leadingCopy } from '../../../servers/copies/copy.ts';
import { isDirect } from '../../../servers/load.ts';
import type { SetupRepair } from '../setup-repair.ts';
import { repairByAdopt } from './by-adopt.ts';
import type { DiagnosedServer, SetupSearch } from './search.ts';

/** What a relay would do about the fault that was found, if anything. */
function cureFor(
  { running, scope }: SetupSearch,
  { server, report, diagnosis, probe }: DiagnosedServer,
): string | undefined {
  const { condition, cause } = report;
  // A probe is as tolerant as a relay, so what fails one would fail the other.
  if (probe?.diagnosis || diagnosis.lacksGrant) return undefined;
  const restarts = 'restarts it when it drops';
  if (condition === 'recovered') return scope.name !== undefined && !report.permanent ? restarts : undefined;
  if (condition !== 'broken') return undefined;
  if (cause === 'stdout-pollution' && probe) return 'keeps its stray output from the client';
  if (cause === 'slow-start' && probe) return 'answers the client in time while it starts';
  const fault = leadingCopy(running.copiesOf(server))?.fault;
  if (!fault || fault.isFailedStart || !fault.needsReconnect) return undefined;
  if (fault.state === 'dropped') return probe && restarts;
  return cause === 'hang' ? 'replaces it when it freezes' : undefined;
}

/** Adopts the local servers whose fault a relay cures. A remote one could lose its client's login. */
export async function adoptionRepairs(search: SetupSearch): Promise<SetupRepair[]> {
  const { context, scope, diagnosed } = search;
  const project = scope.project === undefined ? undefined : resolve(context.cwd, scope.project);
  const repairs: SetupRepair[] = [];
  for (const one of diagnosed) {
    const { server } = one;
    const { configured, name } = server;
    const cure = isDirect(server) && configured?.transport === 'stdio' && configured.approved && cureFor(search, one);
    if (!cure) continue;
    const summary = (): string => `Adopt "${name}" in ${configured.file}, so that a relay ${cure}.`;
    repairs.push(...(await repairByAdopt(search, [configured], { kind: 'adopt', project, summary })));
  }
  return repairs;
}
