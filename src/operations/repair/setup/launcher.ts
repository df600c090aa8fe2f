import { writtenArgv } from '../../../clients/launch-view.ts';
import type { ConfiguredServer } from '../../../core/client-entries.ts';
import { UserError } from '../../../core/errors.ts';
import { groupBy } from '../../../core/group-by.ts';
import { laterRuntime, versionAt } from '../../../launcher/age.ts';
import {
  installLauncher,
  isLauncherWorking,
  launcherPath,
  startsBatchFile,
  startsLauncher,
} from '../../../launcher/launcher.ts';
import { outdatedLauncher, reconnectsForRuntime } from '../../../servers/copies/old-runtime.ts';
import type { Plan } from '../../../sync/engine/plan.ts';
import { hasDeadLauncher } from '../../../sync/entries/mend.ts';
import { installRoot } from '../../../system/bundles.ts';
import { checkOwner } from '../../../system/owner.ts';
import type { SetupRepair } from '../setup-repair.ts';
import { repairByAdopt } from './by-adopt.ts';
import { sentences } from './outcome.ts';
import { isInScope, isWhole, quotedNames, type SetupSearch } from './search.ts';

function summaryOfDead(names: readonly string[], { files }: Plan): string {
  const isReleased = files.some(({ entries }) => entries.some(({ verb }) => verb === 'release'));
  const way = isReleased ? 'Take the relay out of' : "Put this machine's launcher into";
  return `${way} ${quotedNames(names)} in ${files.at(-1)?.file}, as the launcher that is named there does not exist.`;
}

function summaryOfBatch(names: readonly string[], { files }: Plan): string {
  return `Start ${quotedNames(names)} in ${files.at(-1)?.file} through an .exe, as not every client can start a .cmd file.`;
}

/** A repair for each file whose entries name the wrong launcher. */
async function mendEntries(search: SetupSearch, entries: readonly ConfiguredServer[]): Promise<SetupRepair[]> {
  const { context } = search;
  const faults = [
    {
      kind: 'dead-launcher',
      summary: summaryOfDead,
      faulty: entries.filter((entry) => hasDeadLauncher(context, entry)),
    },
    {
      kind: 'cmd-launcher',
      summary: summaryOfBatch,
      faulty: entries.filter((entry) => startsBatchFile(context, writtenArgv(entry))),
    },
  ];
  const repairs: SetupRepair[] = [];
  for (const { faulty, ...order } of faults) {
    for (const inFile of groupBy(faulty, ({ file }) => file).values()) {
      const project = inFile.find(({ scope }) => scope === 'project')?.project ?? undefined;
      repairs.push(...(await repairByAdopt(search, inFile, { ...order, project })));
    }
  }
  return repairs;
}

function rewrite({ context, running }: SetupSearch): SetupRepair['apply'] {
  return async () => {
    checkOwner(context.userHome);
    const runtime = laterRuntime(context);
    if (runtime)
      throw new UserError(
        `The launcher is that of a later mcp-manager (${versionAt(runtime)}). Repair it with that one.`,
      );
    await installLauncher(context);
    if (!isLauncherWorking(context)) throw new UserError(`${launcherPath(context)} could not be written.`);
    return sentences(...reconnectsForRuntime(context, running));
  };
}

/** `broken` are for entries that cannot reach a relay, and `outdated` for those that reach an old one. */
export async function launcherRepairs(
  search: SetupSearch,
): Promise<{ broken: SetupRepair[]; outdated: SetupRepair[] }> {
  const { context } = search;
  const entries = search.running.known.reading.servers.filter((entry) => isInScope(search, entry));
  const broken = await mendEntries(search, entries);
  const users = entries.filter((entry) => startsLauncher(context, writtenArgv(entry)));
  const others = users.filter((entry) => !startsBatchFile(context, writtenArgv(entry)));
  const common = { client: null, diff: '', apply: rewrite(search) };
  if (others.length > 0 && !isLauncherWorking(context)) {
    const names = [...new Set(others.flatMap(({ name, isManager }) => (isManager ? [] : name)))];
    const summary = `Write the launcher ${launcherPath(context)} again, as it or its runtime is missing or cannot run.`;
    return { broken: [{ ...common, kind: 'dead-launcher', names, summary }, ...broken], outdated: [] };
  }
  const old = (users.length > 0 || isWhole(search)) && outdatedLauncher(context);
  const summary = `Point the launcher at this mcp-manager (${old && versionAt(installRoot())}), as clients still start ${old}.`;
  return { broken, outdated: old ? [{ ...common, kind: 'old-runtime', names: [], summary }] : [] };
}
