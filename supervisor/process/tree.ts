import { setTimeout as sleep } from 'node:timers/promises';
import type { StopPolicy } from '../../src/protocol/upstream.ts';
import { PID_HOLD_MS } from '../../src/system/processes/proc.ts';
import { type ProcessRow, withDescendants } from '../../src/system/processes/row.ts';
import { type Tie, tieOf } from './detached.ts';
import type { ProcessPlatform, Signal } from './platform.ts';

const POLL_MS = { first: 15, longest: 200 };
const KILL_WAIT_MS = 2000;

/** `group` is for a child that is a relay of ours: it guards its own server, and its host services must outlive it. */
export type Reach = 'tree' | 'group';

/** All that is known of a tree, in a form that another process can take over. */
export interface TreeState {
  /** The process that we started, as the leader of a new session. 0 once nothing of that session is left. */
  root: number;
  /** The root's own process has ended, so that any process with its pid is a stranger. */
  hasEnded?: boolean;
  /** In place of a root, a known process that another program started. Its session is not ours to end. */
  top?: number;
  reach: Reach;
  /** Start times by pid. */
  known: Record<number, number>;
  /** The root's stdin, stdout and stderr, where the system names them. */
  pipes: string[];
}

/**
 * The processes that descend from one that we started. Its session or job finds most of them whenever they are wanted. One
 * that left the session is remembered by pid and start time, so that it is still found after its parent has died.
 */
export class ProcessTree {
  /** The rows of these are not read again for a while. */
  private strangers = new Set<number>();
  private lookedAt = 0;
  private readonly ties = new Map<string, Tie>();

  constructor(
    public state: TreeState,
    private readonly platform: ProcessPlatform,
    private readonly changed: () => void = () => {},
    private readonly isOlder: (pid: number) => boolean = () => false,
  ) {}

  rootEnded(): void {
    this.state = { ...this.state, hasEnded: true };
    this.changed();
  }

  /** The living descendants, parents first. Undefined where the system will not list its processes. */
  async look(): Promise<ProcessRow[] | undefined> {
    if (this.state.root === 0 && Object.keys(this.state.known).length === 0) return [];
    const earlier = Date.now() - this.lookedAt < PID_HOLD_MS ? this.strangers : new Set();
    const strangers = new Set<number>();
    const table = await this.platform
      .readTable((pid) => this.isOlder(pid) || (earlier.has(pid) && strangers.add(pid).has(pid)))
      .catch(() => undefined);
    if (!table) return undefined;
    const found = this.select(table);
    for (const { pid } of table) strangers.add(pid);
    for (const { pid } of found) strangers.delete(pid);
    this.strangers = strangers;
    if (earlier.size === 0) this.lookedAt = Date.now();
    return found;
  }

  /** Finds those that left the session and lost their parent unseen, but still hold one of the server's own pipes. */
  async adoptPipeHolders(): Promise<void> {
    const { pipes, known, reach } = this.state;
    if (pipes.length === 0 || reach === 'group') return;
    const { readTable, details } = this.platform;
    const table = await readTable(this.isOlder).catch(() => []);
    const held = await Promise.all(table.map(({ pid }) => details.pipes(pid)));
    table.forEach(({ pid, startedAt }, index) => {
      if (held[index]?.some((pipe) => pipes.includes(pipe))) known[pid] = startedAt;
    });
    this.lookedAt = 0;
  }

  /** Resolves to whether all that must end with the server has, waiting until `deadline` at most. */
  async isGone(stopDetached: boolean, deadline = 0, nudge?: Signal): Promise<boolean> {
    for (let pollMs = POLL_MS.first; ; pollMs = Math.min(2 * pollMs, POLL_MS.longest)) {
      const members = await this.members(stopDetached);
      if (members?.length === 0) return true;
      if (nudge) await this.signal(members, nudge);
      if (Date.now() >= deadline) return false;
      await sleep(Math.min(pollMs, deadline - Date.now()));
    }
  }

  /** TERM, then KILL for whatever is left after `killAfterMs`. */
  async terminate({ killAfterMs, stopDetached }: Omit<StopPolicy, 'graceMs'>): Promise<void> {
    // One that was seen between its fork and its exec may have let go of the server since.
    for (const [key, tie] of this.ties) if (tie === 'member') this.ties.delete(key);
    // Windows has nothing like TERM for a program without windows.
    if (this.platform.hasGroups) {
      if (await this.isGone(stopDetached, 0, 'SIGTERM')) return;
      if (await this.isGone(stopDetached, Date.now() + killAfterMs)) return;
    }
    await this.isGone(stopDetached, Date.now() + KILL_WAIT_MS, 'SIGKILL');
  }

  /** Those that must end with the server, parents first. */
  async members(stopDetached: boolean): Promise<ProcessRow[] | undefined> {
    const found = await this.look();
    const { enclosed, details } = this.platform;
    if (!found) return enclosed?.().length === 0 ? [] : undefined;
    if (stopDetached) return found;
    const { root, hasEnded, top } = this.state;
    const judged = new Map<number, { row: ProcessRow; tie: Tie }>();
    for (const row of found) {
      const parent = judged.get(row.parent);
      const key = `${row.pid} ${row.startedAt}`;
      const hasOwnSession = details.isDetached?.(row.pid) ?? row.session !== (parent?.row.session ?? root);
      const inherited = parent && parent.tie !== 'member' ? parent.tie : undefined;
      const isServer = row.pid === top || (row.pid === root && !hasEnded);
      const given = isServer ? 'member' : (inherited ?? this.ties.get(key));
      const tie = given ?? (await tieOf(row, hasOwnSession, details));
      this.ties.set(key, tie);
      judged.set(row.pid, { row, tie });
    }
    return [...judged.values()].flatMap(({ row, tie }) => (tie === 'released' ? [] : row));
  }

  /** Without a list of processes, the root's group is all that can be reached. */
  private async signal(members: readonly ProcessRow[] | undefined, signal: Signal): Promise<void> {
    const { root } = this.state;
    if (members) await this.platform.signal(members, signal);
    else if (root !== 0) await this.platform.signalGroup(root, signal);
  }

  private select(table: readonly ProcessRow[]): ProcessRow[] {
    const { reach, known, root: lastRoot, hasEnded } = this.state;
    const isKnown = ({ pid, startedAt }: ProcessRow): boolean => known[pid] === startedAt;
    const isNew = Object.keys(known).length === 0;
    // A session's number goes to a stranger only once the session is empty.
    const isReused = table.some((row) => row.pid === lastRoot && (hasEnded || !isNew) && !isKnown(row));
    const enclosed = this.platform.enclosed?.();
    const isInRoot = ({ pid, group, session }: ProcessRow): boolean =>
      enclosed?.includes(pid) ??
      (lastRoot !== 0 && !isReused && (group === lastRoot || (reach === 'tree' && session === lastRoot)));

    const seeds = table.filter((row) => isInRoot(row) || isKnown(row));
    const found = reach === 'tree' ? parentsFirst(withDescendants(seeds, table)) : seeds;
    const root = found.some(isInRoot) ? lastRoot : 0;
    const living = Object.fromEntries(found.map(({ pid, startedAt }) => [pid, startedAt]));
    if (root !== lastRoot || JSON.stringify(living) !== JSON.stringify(known)) {
      this.state = { ...this.state, root, known: living };
      this.changed();
    }
    return found;
  }
}

function parentsFirst(rows: readonly ProcessRow[]): ProcessRow[] {
  const pids = new Set(rows.map(({ pid }) => pid));
  const tops = rows.filter(({ parent }) => !pids.has(parent));
  return withDescendants(tops, rows);
}
