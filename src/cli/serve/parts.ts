import { bundleFile, openBundle } from '../../system/bundles.ts';
import type { ManagerParts } from '../manager-parts.ts';

/** Holds `cli.cjs` open from now on, and loads it at the first call. */
export function openParts(): () => ManagerParts {
  const cli = openBundle<{ managerParts: ManagerParts }>(bundleFile('cli'));
  return () => cli().managerParts;
}
