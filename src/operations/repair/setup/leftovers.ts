import { processPlatform } from '../../../../supervisor/process/platform.ts';
import { ProcessTree } from '../../../../supervisor/process/tree.ts';
import { UserError } from '../../../core/errors.ts';
import { groupBy } from '../../../core/group-by.ts';
import { portIn } from '../../../diagnosis/rules/resources.ts';
import { findHolder } from '../../../servers/copies/holder.ts';
import { type Leftover, leftoversOf } from '../../../servers/copies/leftovers.ts';
import type { ServerProcess } from '../../../servers/processes/server-processes.ts';
import type { SetupRepair } from '../setup-repair.ts';
import { lockOf } from './lock-file.ts';
import { type DiagnosedServer, isInScope, isWhole, type SetupSearch } from './search.ts';

/** Long enough for a server to write what it holds. */
const KILL_AFTER_MS = 5000;

/** A leftover to end, with the processes that go with it. */
export interface LeftoverRepair extends SetupRepair {
  pids: number[];
}

/** The server whose port or lock this leftover has. */
async function blockedBy(
  { context, running, diagnosed }: SetupSearch,
  orphan: ServerProcess,
): Promise<DiagnosedServer | undefined> {
  for (const one of diagnosed.filter(({ report }) => report.condition === 'broken')) {
    const owner = lockOf(context, one)?.pid;
    if (owner !== undefined && running.processes.isWithin(owner, orphan.root.pid)) return one;
    if ((await findHolder(context, one.server, one.report, running))?.leftover === orphan) return one;
  }
  return undefined;
}

interface Target extends Pick<SetupRepair, 'client'> {
  name: string | null;
  command: string;
  blocked: DiagnosedServer | undefined;
  tree: ProcessTree;
  pids: number[];
}

const pidsIn = async (tree: ProcessTree): Promise<number[] | undefined> =>
  (await tree.members(false))?.map(({ pid }) => pid);

async function targetOf(search: SetupSearch, { pid, command }: Leftover): Promise<Target[]> {
  const orphan = search.running.found.leftovers.find(({ root }) => root.pid === pid);
  if (!orphan) return [];
  const blocked = await blockedBy(search, orphan);
  const entries = orphan.entries.filter((entry) => isInScope(search, entry));
  if (!blocked && entries.length === 0 && !isWhole(search)) return [];
  const known = { [pid]: orphan.root.startedAt };
  const tree = new ProcessTree(
    { root: 0, top: pid, reach: 'tree', known, pipes: [] },
    processPlatform(search.context.platform),
  );
  const pids = (await pidsIn(tree)) ?? [];
  const { name = null, client = null } = entries[0] ?? orphan.entries[0] ?? {};
  return pids.length > 0 ? [{ name, client, command, blocked, tree, pids }] : [];
}

async function end({ tree, pids }: Target): Promise<number[]> {
  await tree.terminate({ killAfterMs: KILL_AFTER_MS, stopDetached: false });
  return (await pidsIn(tree)) ?? pids;
}

function repairOf({ name, client, command, blocked }: Target, copies: readonly Target[]): LeftoverRepair {
  const pids = copies.flatMap((copy) => copy.pids);
  const which = copies.length === 1 ? 'the leftover copy' : `the ${copies.length} leftover copies`;
  const order = `End ${which} of ${name === null ? `\`${command}\`` : `"${name}"`} (pid ${pids.join(', ')}), whose client is gone`;
  const apply = async (): Promise<undefined> => {
    const left = (await Promise.all(copies.map(end))).flat();
    if (left.length > 0) throw new UserError(`The system would not end pid ${left.join(', ')}.`);
  };
  const common = { diff: '', pids, apply };
  if (!blocked)
    return { ...common, kind: 'leftover', names: name === null ? [] : [name], client, summary: `${order}.` };
  const { server, report } = blocked;
  const port = portIn(report);
  const summary = `${order} and which holds ${port ? `port ${port}` : 'the lock'} that "${server.name}" needs.`;
  return { ...common, kind: 'held-by-leftover', names: [server.name], client: server.client, summary };
}

/** Ends servers whose client is gone, all copies of one at a time. Those that keep another from starting come first. */
export async function leftoverRepairs(search: SetupSearch): Promise<LeftoverRepair[]> {
  const { context, running } = search;
  if (running.found.leftovers.length === 0) return [];
  const leftovers = await leftoversOf(context, running);
  const targets = (await Promise.all(leftovers.map((leftover) => targetOf(search, leftover)))).flat();
  const alike = groupBy(targets, ({ blocked, name, command }) => blocked ?? name ?? command);
  return [...alike.values()]
    .flatMap((copies) => (copies[0] ? repairOf(copies[0], copies) : []))
    .sort((a, b) => Number(a.kind === 'leftover') - Number(b.kind === 'leftover'));
}
