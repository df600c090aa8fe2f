import { join } from 'node:path';
import { shortHash } from '../../core/hash.ts';
import { stringAt, valueAt } from '../../core/json.ts';
import { readJson, statOf } from '../../system/disk.ts';
import { replaceFile } from '../../system/replace.ts';
import type { Invocation } from './invocation.ts';
import type { CachedCopy } from './locate.ts';

const FORMAT = 1;

/** What we last learned of a cached copy. `postponed` means that the registry gave no answer, or no package. */
export type Freshness = 'current' | 'postponed' | 'outdated' | 'damaged';

const HOLDS_FOR_MS = new Map<string | undefined, number>([
  ['current', 24 * 60 * 60_000],
  ['postponed', 10 * 60_000],
  ['outdated', Number.POSITIVE_INFINITY],
  ['damaged', Number.POSITIVE_INFINITY],
]);
/** File times come from a coarser clock than ours, on a network share from another machine's. */
const CLOCK_SLACK_MS = 60_000;
/** The settings that decide which package a name stands for. */
const SELECTING = /(?:^|:)registry$|^(?:tag|before|min-release-age)/;

export function freshnessFile(stateDir: string, { settings }: Invocation, folder: string): string {
  const selection = [...settings].filter(([key]) => SELECTING.test(key)).map(([key, { value }]) => `${key}=${value}`);
  return join(stateDir, 'npx', `${shortHash([folder, selection.sort()])}.json`);
}

/** Undefined once it is too old, and where the copy has been installed anew since. */
export function readFreshness(file: string, copy: CachedCopy): Freshness | undefined {
  const stored = readJson(file);
  if (valueAt(stored, 'version') !== FORMAT || valueAt(stored, 'installedAt') !== copy.installedAt) return undefined;
  const verdict = stringAt(stored, 'verdict');
  const ageMs = Date.now() - (statOf(file)?.mtimeMs ?? 0);
  const holdsForMs = HOLDS_FOR_MS.get(verdict);
  return holdsForMs && ageMs > -CLOCK_SLACK_MS && ageMs < holdsForMs ? (verdict as Freshness) : undefined;
}

/** Never throws: a record that is lost costs only another trip through npx. */
export function writeFreshness(file: string, copy: CachedCopy, verdict: Freshness): void {
  try {
    replaceFile(file, `${JSON.stringify({ version: FORMAT, verdict, installedAt: copy.installedAt })}\n`);
  } catch {
    // The state folder is read-only or full.
  }
}
