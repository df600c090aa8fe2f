import { ownCommand } from '../../config/own-command.ts';
import { UsageError, UserError } from '../../core/errors.ts';
import { describeServer } from '../../servers/select.ts';
import { type Notice, notice } from '../../sync/engine/plan.ts';
import { isUv, withVersion } from '../../versions/command.ts';
import { newestOnIndex, newestOnNpm } from '../../versions/newest.ts';
import type { PackageEntry } from './entries.ts';
import { newestRelease, releaseFetched, type Standing, standingOf } from './standing.ts';

const VERSION = /^\w[\w.!+-]{0,99}$/;

/** How one entry gets from its version to another. */
export interface Move {
  entry: PackageEntry;
  from: string | null;
  to: string;
  /** The entry's arguments afterwards: the very same list where they stay. */
  args: readonly string[];
  /** It is unpinned afterwards, and takes later releases by itself. */
  follows: boolean;
  /** Restoring its unpinned spec would not bring `from` back, so that is pinned first, for `undo` to return to. */
  pinsFirst: boolean;
}

export const deedOf = ({ from, to }: { from: string | null; to: string | null }): string =>
  from === null || from === to ? `to ${to}` : `from ${from} to ${to}`;

export const noticeAbout = ({ server }: PackageEntry, kind: Notice['kind'], message: string): Notice =>
  notice(kind, message, { name: server.name, client: server.client, file: server.configured?.file });

async function targetOf(entry: PackageEntry, { current, previous }: Standing, to: string | undefined): Promise<string> {
  const { called, server } = entry;
  if (to === undefined) return newestRelease(entry, current, true);
  if (to === 'previous') {
    if (previous !== null) return previous;
    const command = ownCommand('update', server.name, '--to', 'VERSION');
    throw new UserError(`No earlier version of ${called.name} is on record. Name one: ${command}`);
  }
  const wanted = to.replace(/^v(?=\d)/, '');
  if (called.kind === 'npm') return newestOnNpm(entry, wanted);
  return newestOnIndex(entry, wanted === 'latest' ? '' : `==${wanted}`, true);
}

async function moveOf(entry: PackageEntry, to: string | undefined): Promise<Move | undefined> {
  const { called } = entry;
  const standing = await standingOf(entry);
  const from = standing.current;
  const target = await targetOf(entry, standing, to);
  const isPinned = called.pinned !== undefined;
  // Going back must work without a registry, where the caches still have that version.
  const fetched = isPinned ? undefined : await releaseFetched(entry).catch(() => undefined);
  // Other runners keep an unpinned package for as long as they like, so only a pin switches them.
  const fetchesNow = isUv(called) || called.runner === 'npx' || called.runner === 'npm';
  const staysUnpinned = fetched === target && (to === 'latest' || (to === undefined && fetchesNow));
  const follows = staysUnpinned || to === 'latest';
  const isThere = (from ?? fetched) === target;
  if (isThere && (staysUnpinned || to === undefined || (isPinned && !follows))) return undefined;
  const args = staysUnpinned ? entry.args : withVersion(called, entry.args, follows ? 'latest' : target);
  return { entry, from, to: target, args, follows, pinsFirst: !isPinned && from !== null && from !== fetched };
}

/** What served before is recorded by server, so an entry that stayed behind would be taken forward. */
async function checkOneVersion(entries: readonly PackageEntry[]): Promise<void> {
  const standings = await Promise.all(entries.map((entry) => standingOf(entry).catch(() => undefined)));
  const placed = entries.flatMap(({ server }, index) => {
    const current = standings[index]?.current;
    return current ? { server, current } : [];
  });
  if (new Set(placed.map(({ current }) => current)).size <= 1) return;
  const listed = placed.map(({ server, current }) => `${describeServer(server)} at ${current}`).join('; ');
  throw new UserError(
    `Nothing was changed, as these differ: ${listed}. Choose with client or project, or name a version.`,
  );
}

/** For each entry that is not yet where `to` says. `refusals` are of those for which that cannot be told. */
export async function planMoves(
  entries: readonly PackageEntry[],
  to: string | undefined,
): Promise<{ moves: Move[]; refusals: Notice[] }> {
  if (to !== undefined && !VERSION.test(to)) throw new UsageError('Give a version such as 1.2.3, latest or previous.');
  if (to === 'previous') await checkOneVersion(entries);
  const moves: Move[] = [];
  const refusals: Notice[] = [];
  for (const entry of entries) {
    try {
      const move = await moveOf(entry, to);
      if (move) moves.push(move);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      refusals.push(noticeAbout(entry, 'refused', error.message));
    }
  }
  return { moves, refusals };
}
