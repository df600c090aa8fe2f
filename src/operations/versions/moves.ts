import { ownCommand } from '../../config/own-command.ts';
import { UsageError, UserError } from '../../core/errors.ts';
import { describeServer } from '../../servers/select.ts';
import { type Notice, notice } from '../../sync/engine/plan.ts';
import { isUv } from '../../versions/command.ts';
import { holdOf, withRelease } from '../../versions/held.ts';
import { newestOnIndex, newestOnNpm } from '../../versions/newest.ts';
import type { PackageEntry } from './entries.ts';
import {
  hasDrifted,
  newestRelease,
  packagesInUse,
  releaseFetched,
  type Standing,
  setsOf,
  standingOf,
} from './standing.ts';

const VERSION = /^\w[\w.!+-]{0,99}$/;

/** How one entry gets from its version to another. */
export interface Move {
  entry: PackageEntry;
  from: string | null;
  to: string;
  /** Under uvx, the packages that `from` has run with, and those that `to` is held to when it is gone back to. */
  packages: { from: string[] | undefined; to: string[] | undefined };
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
    if (current !== null && (await hasDrifted(entry, current))) return current;
    const command = ownCommand('update', server.name, '--to', 'VERSION');
    throw new UserError(`No earlier version of ${called.name} is on record. Name one: ${command}`);
  }
  const wanted = to.replace(/^v(?=\d)/, '');
  if (called.kind === 'npm') return newestOnNpm(entry, wanted);
  return newestOnIndex(entry, wanted === 'latest' ? '' : `==${wanted}`, true);
}

async function moveOf(entry: PackageEntry, standing: Standing, to: string | undefined): Promise<Move | undefined> {
  const { called } = entry;
  const from = standing.current;
  const inUse = await packagesInUse(entry, from);
  const target = await targetOf(entry, standing, to);
  const packages = { from: inUse, to: to === 'previous' ? setsOf(entry).of(target) : undefined };
  const isHeld = holdOf(called, entry.args) !== undefined;
  const isPinned = called.pinned !== undefined;
  // Going back must work without a registry, where the caches still have that version.
  const fetched = isPinned ? undefined : await releaseFetched(entry).catch(() => undefined);
  // Other runners keep an unpinned package for as long as they like, so only a pin switches them.
  const fetchesNow = isUv(called) || called.runner === 'npx' || called.runner === 'npm';
  const staysUnpinned = !isHeld && fetched === target && (to === 'latest' || (to === undefined && fetchesNow));
  const follows = staysUnpinned || to === 'latest';
  const isThere = (from ?? fetched) === target && !isHeld && to !== 'previous';
  if (isThere && (staysUnpinned || to === undefined || (isPinned && !follows))) return undefined;
  const args = staysUnpinned ? entry.args : withRelease(called, entry.args, follows ? 'latest' : target, packages.to);
  return {
    entry,
    from,
    to: target,
    packages,
    args,
    follows,
    pinsFirst: !isPinned && from !== null && from !== fetched,
  };
}

/** What served before is recorded by server, so an entry that stayed behind would be taken forward. */
function checkOneVersion(standings: ReadonlyMap<PackageEntry, Standing>): void {
  const placed = [...standings].flatMap(([{ server }, { current }]) => (current ? { server, current } : []));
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
  const refusals: Notice[] = [];
  const refuse = (entry: PackageEntry, error: unknown): undefined => {
    if (!(error instanceof UserError)) throw error;
    refusals.push(noticeAbout(entry, 'refused', error.message));
  };
  const standings = new Map<PackageEntry, Standing>();
  for (const entry of entries) {
    const standing = await standingOf(entry).catch((error) => refuse(entry, error));
    if (standing) standings.set(entry, standing);
  }
  if (to === 'previous') checkOneVersion(standings);
  const moves: Move[] = [];
  for (const [entry, standing] of standings) {
    const move = await moveOf(entry, standing, to).catch((error) => refuse(entry, error));
    if (move) moves.push(move);
  }
  return { moves, refusals };
}
