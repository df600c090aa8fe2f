import type { ServerSelector } from '../../../core/servers.ts';
import type { Context } from '../../../servers/context.ts';
import type { Running } from '../../../servers/copies/running.ts';
import type { ServerDiagnosis } from '../../diagnosis/report.ts';
import type { SetupRepair } from '../setup-repair.ts';

/** In the order in which to apply them. It changes nothing and starts no server. */
export async function findSetupRepairs(
  _context: Context,
  _found: { running: Running; reports: readonly ServerDiagnosis[] },
  _scope: Partial<ServerSelector>,
): Promise<SetupRepair[]> {
  return [];
}
