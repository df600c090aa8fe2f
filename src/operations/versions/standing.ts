import gt from 'semver/functions/gt.js';
import satisfies from 'semver/functions/satisfies.js';
import validRange from 'semver/ranges/valid.js';
import { UserError } from '../../core/errors.ts';
import { planLaunch } from '../../packages/npx/plan.ts';
import { readRunnerInstall } from '../../packages/runner-install.ts';
import { isDirect, loggedName } from '../../servers/load.ts';
import { isUv } from '../../versions/command.ts';
import { holdOf, isSameSet, PackageSets, requirementsOf } from '../../versions/held.ts';
import { newestOnIndex, newestOnNpm } from '../../versions/newest.ts';
import { type FailedRelease, VersionLog } from '../../versions/record.ts';
import { uvEnvironment } from '../../versions/uv-environment.ts';
import type { PackageEntry } from './entries.ts';

/** Where an entry stands, as far as this machine can tell. */
export interface Standing {
  /** Null for an unpinned package that has never been fetched, or whose runner we cannot ask. */
  current: string | null;
  /** The one that served before it. */
  previous: string | null;
  /** A newer release that it is kept from. */
  failed: FailedRelease | null;
}

export const logOf = ({ stateDir, server, called }: PackageEntry): VersionLog =>
  new VersionLog(stateDir, loggedName(server), called);

export const setsOf = (entry: PackageEntry): PackageSets => new PackageSets(entry, loggedName(entry.server));

/** What a uvx entry's present version has run with. Ask before the index, which changes what uv remembers. */
export async function packagesInUse(entry: PackageEntry, current: string | null): Promise<string[] | undefined> {
  if (!isUv(entry.called) || current === null) return undefined;
  const noted = setsOf(entry).of(current);
  if (noted && !isDirect(entry.server)) return noted;
  const environment = await uvEnvironment(entry, 'offline');
  return environment?.version === current ? requirementsOf(entry.called, environment) : noted;
}

/** Whether uv now gives the present version other dependencies than it last ran with. */
export async function hasDrifted(entry: PackageEntry, current: string): Promise<boolean> {
  const noted = setsOf(entry).of(current);
  if (!noted || noted.length < 2 || holdOf(entry.called, entry.args)) return false;
  const environment = await uvEnvironment(entry, 'offline');
  return !environment || !isSameSet(noted, environment);
}

async function fetchedVersion(entry: PackageEntry, lastRan: string | undefined): Promise<string | undefined> {
  const { launch, called, stateDir } = entry;
  if (isUv(called)) return lastRan ?? (await uvEnvironment(entry, 'offline'))?.version;
  const plan = planLaunch(launch, stateDir);
  // The command may then be a bin's name, and a stranger's package on the registry.
  if (plan.kind === 'own-install')
    throw new UserError(`npx runs ${plan.bin.file}, so it is updated where that is installed.`);
  return 'copy' in plan ? plan.copy?.version : readRunnerInstall(launch, stateDir)?.packageVersion;
}

export async function standingOf(entry: PackageEntry): Promise<Standing> {
  const log = logOf(entry);
  const { ran } = log.read();
  const hasRelay = !isDirect(entry.server);
  const failed = hasRelay ? log.failed : null;
  const current = entry.called.pinned ?? failed?.runs ?? (await fetchedVersion(entry, hasRelay ? ran[0] : undefined));
  return { current: current ?? null, previous: ran.find((version) => version !== current) ?? null, failed };
}

const tagOf = ({ called: { wanted = 'latest' } }: PackageEntry): string =>
  validRange(wanted) === null ? wanted : 'latest';

/** The newest release, or `current` where none is newer. An entry that follows a tag stays with it. */
export async function newestRelease(entry: PackageEntry, current: string | null, refreshes = false): Promise<string> {
  if (entry.called.kind !== 'npm') return newestOnIndex(entry, current === null ? '' : `>=${current}`, refreshes);
  const newest = await newestOnNpm(entry, tagOf(entry));
  return current !== null && gt(current, newest) ? current : newest;
}

/** What an unpinned entry would fetch now. */
export async function releaseFetched(entry: PackageEntry): Promise<string> {
  const { kind, wanted = 'latest' } = entry.called;
  if (kind !== 'npm') return newestOnIndex(entry, wanted === 'latest' ? '' : wanted, true);
  const tagged = await newestOnNpm(entry, tagOf(entry));
  // npm prefers `latest` wherever that fits.
  return validRange(wanted) === null || satisfies(tagged, wanted) ? tagged : newestOnNpm(entry, wanted);
}
