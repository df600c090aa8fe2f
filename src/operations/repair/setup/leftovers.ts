import { processPlatform } from '../../../../supervisor/process/platform.ts';
import { ProcessTree } from '../../../../supervisor/process/tree.ts';
import { UserError } from '../../../core/errors.ts';
import { portIn } from '../../../diagnosis/rules/resources.ts';
import { findHolder } from '../../../servers/copies/holder.ts';
import { type Leftover, leftoversOf } from '../../../servers/copies/leftovers.ts';
import type { ServerProcess } from '../../../servers/processes/server-processes.ts';
import type { SetupRepair } from '../setup-repair.ts';
import { lockOf } from './lock-file.ts';
import { isInScope, isWhole, quotedNames, type SetupSearch } from './search.ts';

/** Long enough for a server to write what it holds. */
const KILL_AFTER_MS = 5000;

/** A leftover to end, with the processes that go with it. */
export interface LeftoverRepair extends SetupRepair {
  pids: number[];
}

type Diagnosed = SetupSearch['diagnosed'][number];

/** The server whose port or lock this leftover has. */
async function blockedBy(
  { context, running, diagnosed }: SetupSearch,
  orphan: ServerProcess,
): Promise<Diagnosed | undefined> {
  for (const one of diagnosed.filter(({ report }) => report.condition === 'broken')) {
    const owner = lockOf(context, one)?.pid;
    if (owner !== undefined && running.processes.isWithin(owner, orphan.root.pid)) return one;
    if ((await findHolder(context, one.server, one.report, running))?.leftover === orphan) return one;
  }
  return undefined;
}

async function repairOf(
  search: SetupSearch,
  orphan: ServerProcess,
  { name, command }: Leftover,
): Promise<LeftoverRepair[]> {
  const { context } = search;
  const blocked = await blockedBy(search, orphan);
  const entries = orphan.entries.filter((entry) => isInScope(search, entry));
  if (!blocked && entries.length === 0 && !isWhole(search)) return [];

  const { pid, startedAt } = orphan.root;
  const state = { root: 0, top: pid, reach: 'tree' as const, known: { [pid]: startedAt }, pipes: [] };
  const tree = new ProcessTree(state, processPlatform(context.platform));
  const pids = ((await tree.members(false)) ?? []).map((member) => member.pid);
  if (pids.length === 0) return [];
  const port = blocked && portIn(blocked.report);
  const known = entries[0]?.name ?? name;
  const what = known === null ? `the leftover server \`${command}\`` : `the leftover copy of ${quotedNames([known])}`;
  const holds = blocked
    ? ` and which holds ${port ? `port ${port}` : 'the lock'} that "${blocked.server.name}" needs`
    : '';
  const repair: LeftoverRepair = {
    kind: blocked ? 'held-by-leftover' : 'leftover',
    names: blocked ? [blocked.server.name] : entries.slice(0, 1).map((entry) => entry.name),
    client: blocked ? blocked.server.client : (entries[0]?.client ?? null),
    summary: `End ${what} (pid ${pids.join(', ')}), whose client is gone${holds}.`,
    diff: '',
    pids,
    async apply() {
      await tree.terminate({ killAfterMs: KILL_AFTER_MS, stopDetached: false });
      const left = (await tree.members(false))?.map((member) => member.pid) ?? pids;
      if (left.length > 0) throw new UserError(`The system would not end pid ${left.join(', ')}.`);
      return undefined;
    },
  };
  return [repair];
}

/** Ends servers whose client is gone. Those that keep another from starting come first. */
export async function leftoverRepairs(search: SetupSearch): Promise<LeftoverRepair[]> {
  const { context, running } = search;
  if (running.found.leftovers.length === 0) return [];
  const repairs: LeftoverRepair[] = [];
  for (const leftover of await leftoversOf(context, running)) {
    const orphan = running.found.leftovers.find(({ root }) => root.pid === leftover.pid);
    if (orphan) repairs.push(...(await repairOf(search, orphan, leftover)));
  }
  return repairs.sort((a, b) => Number(a.kind === 'leftover') - Number(b.kind === 'leftover'));
}
