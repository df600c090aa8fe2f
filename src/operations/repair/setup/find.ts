import { UserError } from '../../../core/errors.ts';
import type { Redactor } from '../../../core/redaction/redactor.ts';
import { isSameServer, type ServerSelector } from '../../../core/servers.ts';
import { oneLine } from '../../../core/text.ts';
import type { Context } from '../../../servers/context.ts';
import type { Running } from '../../../servers/copies/running.ts';
import type { Examined } from '../../diagnosis/examine.ts';
import type { SetupRepair } from '../setup-repair.ts';
import { adoptionRepairs } from './adoption.ts';
import { ignoredGroups } from './ignored.ts';
import { launcherRepairs } from './launcher.ts';
import { leftoverRepairs } from './leftovers.ts';
import { moveRepairs } from './move.ts';
import { overrideRepairs } from './overrides.ts';
import type { SetupSearch } from './search.ts';
import { staleLockRepairs } from './stale-lock.ts';
import { syntaxRepairs } from './syntax.ts';

function fileRepairs(search: SetupSearch): SetupRepair[] {
  if (search.running.known.problems.length === 0) return [];
  const ignored = ignoredGroups(search);
  return [...syntaxRepairs(search, ignored), ...moveRepairs(search, ignored)];
}

/** Its words hold names and paths from files and from servers. */
function redacted({ kind, names, client, summary, diff, apply }: SetupRepair, redactor: Redactor): SetupRepair {
  const shown = (text: string): string => oneLine(redactor.text(text));
  return {
    kind,
    names,
    client,
    summary: shown(summary),
    diff,
    apply: () =>
      apply().then(
        (rest) => rest && shown(rest),
        (error) => Promise.reject(error instanceof UserError ? new UserError(shown(error.message)) : error),
      ),
  };
}

/** In the order in which to apply them. It changes nothing and starts no server. */
export async function findSetupRepairs(
  context: Context,
  { running, examined }: { running: Running; examined: readonly Examined[] },
  scope: Partial<ServerSelector>,
): Promise<SetupRepair[]> {
  const { servers, redactor } = running.known;
  const diagnosed = examined.flatMap(({ report, diagnosis, evidence: { probe } }) => {
    const { name } = report;
    const server = servers.find((it) => isSameServer(it, report));
    return server && (scope.name ?? name) === name ? { server, report, diagnosis, probe } : [];
  });
  const search = { context, running, diagnosed, scope };
  const launcher = await launcherRepairs(search);
  const leftovers = await leftoverRepairs(search);
  const ending = leftovers.flatMap(({ pids }) => pids);
  return [
    ...fileRepairs(search),
    ...launcher.broken,
    ...leftovers,
    ...staleLockRepairs(search, ending),
    ...(await adoptionRepairs(search)),
    ...(await overrideRepairs(search)),
    ...launcher.outdated,
  ].map((repair) => redacted(repair, redactor));
}
