import { setTimeout as sleep } from 'node:timers/promises';
import { membersOf, type ProcessRow, type ReadTable } from './table.ts';

const POLL_MS = 15;
const KILL_WAIT_MS = 2000;

export type SignalGroup = (group: number, signal: 'SIGTERM' | 'SIGKILL') => Promise<void>;

/**
 * The processes that descend from one we started as the leader of a new session. They are remembered by process group,
 * so that one which moved to a group of its own, as browsers do, is still found after its parent has died.
 */
export class ProcessTree {
  private groups: Set<number>;
  private strangers = new Set<number>();

  constructor(
    root: number,
    private readonly readTable: ReadTable,
    private readonly signalGroup: SignalGroup,
    private readonly groupsChanged: (groups: readonly number[]) => void = () => {},
  ) {
    this.groups = new Set([root]);
    groupsChanged([root]);
  }

  async refresh(): Promise<ProcessRow[]> {
    if (this.groups.size === 0) return [];
    const strangers = new Set<number>();
    const isKnownStranger = (pid: number): boolean => this.strangers.has(pid) && strangers.add(pid).has(pid);
    const table = await this.readTable(isKnownStranger).catch(() => this.lastKnown());
    const members = membersOf(table, this.groups);
    for (const { pid } of table) strangers.add(pid);
    for (const { pid } of members) strangers.delete(pid);
    this.strangers = strangers;

    // An empty group is forgotten at once, since its number may go to a stranger.
    const groups = new Set(members.map(({ group }) => group));
    if (String([...groups]) !== String([...this.groups])) this.groupsChanged([...groups]);
    this.groups = groups;
    return members;
  }

  /** TERM, then KILL for whatever is left after `graceMs`. */
  async terminate(graceMs: number): Promise<void> {
    if ((await this.refresh()).length === 0) return;
    await this.signal('SIGTERM');
    await this.untilGone(graceMs, async () => {});
    await this.untilGone(KILL_WAIT_MS, () => this.signal('SIGKILL'));
  }

  /** Where the system will not list its processes, no group is taken to have ended. */
  private lastKnown(): ProcessRow[] {
    return [...this.groups].map((group) => ({
      pid: group,
      parent: 0,
      group,
      session: group,
      startedAt: 0,
      name: '',
      cpuTime: 0,
      suspended: false,
    }));
  }

  private async signal(signal: 'SIGTERM' | 'SIGKILL'): Promise<void> {
    await Promise.all([...this.groups].map((group) => this.signalGroup(group, signal)));
  }

  private async untilGone(limitMs: number, nudge: () => Promise<void>): Promise<void> {
    const deadline = Date.now() + limitMs;
    while ((await this.refresh()).length > 0 && Date.now() < deadline) {
      await nudge();
      await sleep(POLL_MS);
    }
  }
}
