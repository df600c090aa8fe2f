import { groupBy } from '../../../core/group-by.ts';
import { hasDeadLauncher } from '../../../sync/entries/mend.ts';
import type { SetupRepair } from '../setup-repair.ts';
import { repairByAdopt } from './by-adopt.ts';
import { isInScope, quotedNames, type SetupSearch } from './search.ts';

/** A repair for each project's file that has changed a field of which a private entry holds a copy. */
export async function overrideRepairs(search: SetupSearch): Promise<SetupRepair[]> {
  const followed = search.running.known.reading.servers.filter(
    (server) => server.override && !hasDeadLauncher(search.context, server.override) && isInScope(search, server),
  );
  const repairs: SetupRepair[] = [];
  for (const [file, servers] of groupBy(followed, (server) => server.file)) {
    const summary = (names: readonly string[]): string =>
      `Bring the private entry of ${quotedNames(names)} in step with ${file}, which has changed since it was adopted.`;
    repairs.push(...(await repairByAdopt(search, servers, { kind: 'stale-override', project: undefined, summary })));
  }
  // It cures no failure, so it must not take the place of a failing server's own repair.
  return repairs.map((repair) => ({ ...repair, names: [] }));
}
