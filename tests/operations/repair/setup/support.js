import { examineAll } from '../../../../src/operations/diagnosis/examine.ts';
import { findSetupRepairs } from '../../../../src/operations/repair/setup/find.ts';
import { asOneChange } from '../../../../src/operations/sync/one-change.ts';
import { findRunning } from '../../../../src/servers/copies/running.ts';
import { loadServers } from '../../../../src/servers/load.ts';

/** With `diagnosed`, the servers are tried first. */
export async function repairsOf({ context }, { diagnosed = false, ...scope } = {}) {
  const known = await loadServers(context);
  const running = await findRunning(context, known, known.servers);
  const examined = diagnosed ? await examineAll(context, known.servers, running, {}) : [];
  return findSetupRepairs(context, { running, examined }, scope);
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
