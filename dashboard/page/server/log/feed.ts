import type { Logs, PlacedLine } from '../../../../src/operations/supervision/logs.ts';
import { Store } from '../../base/store.ts';
import { type InputOf, type Reads, unlockedRequest } from '../../data/requests.ts';
import { queryString } from '../../data/route.ts';

const PAGE_LINES = 200;
const OLDER_LINES = 500;
/** More than the event log keeps for one server. */
const MAX_LINES = 5000;
/** While the end is followed, lines further back than this are dropped, and can be asked for again. */
const FOLLOWED_LINES = 1000;

export type LogFilter = Omit<InputOf<Reads['logs']>, 'after' | 'before' | 'limit'>;

type Held = Pick<Logs<PlacedLine>, 'lines' | 'more' | 'note'>;

const inTimeOrder = (a: PlacedLine, b: PlacedLine): number => a.time.localeCompare(b.time) || a.id - b.id;

/** The lines of one search that the page holds. After the first read, it asks only for what is new. */
export class LogFeed {
  readonly held = new Store<Held>({ lines: [], more: false });
  isFollowed = true;
  private cursor = 0;

  constructor(readonly filter: LogFilter) {}

  readonly refresh = async (): Promise<LogFeed> => {
    // The cursor counts stored lines, and a log with a note has others too.
    const after = this.cursor > 0 && !this.held.value.note ? this.cursor : undefined;
    const limit = after === undefined ? PAGE_LINES : this.capacity;
    const { lines, more, cursor, note } = await this.read({ after, limit });
    this.cursor = Math.max(this.cursor, cursor);
    const known = new Set(this.held.value.lines.map(({ id }) => id));
    const leavesGap = more && !lines.some(({ id }) => known.has(id));
    if (leavesGap) this.held.set({ lines, more, note });
    else this.add(lines, { more: this.held.value.more, note }, this.capacity);
    return this;
  };

  async readOlder(): Promise<void> {
    this.isFollowed = false;
    const before = Math.min(...this.held.value.lines.map(({ id }) => id));
    const { lines, more } = await this.read({ before, limit: OLDER_LINES });
    this.add(lines, { more, note: this.held.value.note }, Number.POSITIVE_INFINITY);
  }

  private get capacity(): number {
    return this.isFollowed ? FOLLOWED_LINES : Math.max(MAX_LINES, this.held.value.lines.length);
  }

  private read(range: { after?: number; before?: number; limit: number }): Promise<Logs<PlacedLine>> {
    return unlockedRequest(`/api/logs${queryString({ ...this.filter, ...range })}`);
  }

  private add(read: readonly PlacedLine[], { more, note }: Omit<Held, 'lines'>, capacity: number): void {
    const { value: held } = this.held;
    const known = new Set(held.lines.map(({ id }) => id));
    const fresh = read.filter(({ id }) => !known.has(id));
    if (fresh.length === 0 && more === held.more && note === held.note) return;
    const all = [...held.lines, ...fresh].sort((a, b) => a.id - b.id);
    this.held.set({ lines: all.slice(-capacity).sort(inTimeOrder), more: more || all.length > capacity, note });
  }
}
