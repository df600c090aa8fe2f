import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import compare from 'semver/functions/compare.js';
import { attempt } from '../core/attempt.ts';
import { stringAt } from '../core/json.ts';
import type { Machine } from '../core/machine.ts';
import { installRoot } from '../system/bundles.ts';
import { readJson, statOf } from '../system/disk.ts';
import { launchersRuntime } from './launcher.ts';
import { MAIN_SCRIPT } from './runtime.ts';

export const versionAt = (root: string): string | undefined =>
  stringAt(readJson(join(root, 'package.json')), 'version');

function isSameBuild(one: string, other: string): boolean {
  const bundles = readdirSync(join(one, 'dist')).filter((name) => name.endsWith('.cjs'));
  return bundles.every((name) => {
    const [ours, theirs] = [join(one, 'dist', name), join(other, 'dist', name)];
    return statOf(ours)?.size === statOf(theirs)?.size && readFileSync(ours).equals(readFileSync(theirs));
  });
}

/**
 * Whether one install or runtime copy is older than another. Of two builds of one version, as from git, the older is the
 * one that was put on this machine first. False where either is gone.
 */
export function isOlder(one: string, other: string): boolean {
  const order = attempt(() => compare(versionAt(one) ?? '', versionAt(other) ?? ''));
  if (order !== 0) return order === -1;
  // A package's files may keep the time at which it was packed.
  const [first, second] = [one, other].map((root) => statOf(join(root, MAIN_SCRIPT))?.ctimeMs);
  return first !== undefined && second !== undefined && first < second && !isSameBuild(one, other);
}

/** The runtime that the launcher starts, where it is of a later mcp-manager than this one. */
export function laterRuntime(machine: Machine): string | undefined {
  const runtime = launchersRuntime(machine);
  return runtime && isOlder(installRoot(), runtime) ? runtime : undefined;
}
