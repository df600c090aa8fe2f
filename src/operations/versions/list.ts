import { mapConcurrently } from '../../core/concurrency.ts';
import { UserError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import type { ServerSelector } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import { loadServers } from '../../servers/load.ts';
import { matchServers } from '../../servers/select.ts';
import { describeFailed } from '../../versions/record.ts';
import { clientsUsing, type PackageEntry, packageEntries, type SkippedEntry, withInventory } from './entries.ts';
import { newestRelease, type Standing, standingOf } from './standing.ts';

/** The entries of one name that stand at one version. */
export interface PackageVersions extends Pick<Standing, 'current' | 'previous'> {
  name: string;
  clients: string[];
  project: string | null;
  package: string;
  kind: 'npm' | 'uvx';
  pinned: boolean;
  /** Null where the registry gave no answer. `error` then says why. */
  latest: string | null;
  outdated: boolean;
  /** Why it does not run the latest release, where that could not start. */
  fallback: string | null;
  error: string | null;
}

export interface Updates {
  /** Every registry answered. */
  ok: boolean;
  servers: PackageVersions[];
  skipped: SkippedEntry[];
}

async function withLatest(entries: PackageEntry[], first: PackageEntry, standing: Standing): Promise<PackageVersions> {
  const { current, previous, failed } = standing;
  const { server, called } = first;
  const answer = await newestRelease(first, current).then(
    (latest) => ({ latest, error: null }),
    (error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      return { latest: null, error: error.message };
    },
  );
  return {
    name: server.name,
    clients: clientsUsing(entries),
    project: server.configured?.project ?? null,
    package: called.name,
    kind: called.kind === 'npm' ? 'npm' : 'uvx',
    pinned: called.pinned !== undefined,
    current,
    previous,
    ...answer,
    outdated: current !== null && answer.latest !== null && answer.latest !== current,
    fallback: failed && describeFailed(called.name, failed),
  };
}

/** Asks each package's registry for its latest version. It starts no server. */
export async function listUpdates(context: Context, selector: Partial<ServerSelector> = {}): Promise<Updates> {
  const known = await loadServers(context);
  const { entries, skipped } = packageEntries(context, matchServers(context, withInventory(known.servers), selector));
  const placed = await mapConcurrently(entries, async (entry) => {
    known.redactor.learnFrom(entry.launch);
    try {
      return [{ entry, standing: await standingOf(entry) }];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const { name, client, project } = entry.server;
      skipped.push({ name, client, project, reason: error.message });
      return [];
    }
  });
  const alike = groupBy(placed.flat(), ({ entry: { server, called }, standing }) =>
    JSON.stringify([server.name, server.configured?.project ?? null, called.kind, called.spec, standing]),
  );
  const servers = await mapConcurrently([...alike.values()], async (same) => {
    const all = same.map(({ entry }) => entry);
    return same[0] ? [await withLatest(all, same[0].entry, same[0].standing)] : [];
  });
  const rows = servers.flat().sort((a, b) => a.name.localeCompare(b.name));
  return known.redactor.data({ ok: rows.every(({ error }) => error === null), servers: rows, skipped });
}
