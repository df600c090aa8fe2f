import { checkEverything } from '../../../../src/operations/checkup/diagnose.ts';
import { findSetupRepairs } from '../../../../src/operations/repair/setup/find.ts';
import { asOneChange } from '../../../../src/operations/sync/one-change.ts';
import { findRunning } from '../../../../src/servers/copies/running.ts';
import { loadServers } from '../../../../src/servers/load.ts';

/** With `diagnosed`, the servers are tried first. */
export async function repairsOf({ context }, { diagnosed = false, ...scope } = {}) {
  const reports = diagnosed ? (await checkEverything(context)).servers : [];
  const known = await loadServers(context);
  return findSetupRepairs(context, { running: await findRunning(context, known, known.servers), reports }, scope);
}

/** Resolves to what is left to do. */
export function applyAll({ context }, repairs) {
  return asOneChange(context, { action: 'repair', summary: 'all' }, async () => {
    const rest = [];
    for (const repair of repairs) rest.push(await repair.apply());
    return rest.join(' ');
  });
}

export const kindsOf = (repairs) => repairs.map(({ kind }) => kind);
