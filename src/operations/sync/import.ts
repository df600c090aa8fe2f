import { loadSettings } from '../../config/load.ts';
import { ownCommand } from '../../config/own-command.ts';
import { commandLine, oneLine } from '../../core/text.ts';
import { storeSecrets } from '../../inventory/secrets.ts';
import type { Context } from '../../servers/context.ts';
import { checkKnown, namesOf } from '../../servers/select.ts';
import { type Notice, notice, type Plan, withNotices } from '../../sync/engine/plan.ts';
import {
  clientCandidates,
  type ImportCandidate,
  type ImportCandidates,
  pastedCandidates,
} from '../../sync/import/candidates.ts';
import { importJob, withSecretsMoved } from '../../sync/import/import.ts';
import { readPasted } from '../../sync/import/pasted.ts';
import { withOwnLock } from '../../system/locks.ts';
import { brokenNotices, checkClientServers, type Prepared, prepare, type SyncRequest } from './request.ts';

export interface ImportRequest extends SyncRequest {
  /** A config in any client's format, to import instead of what the clients have. `clients` then says who gets it. */
  document?: string;
}

function findCandidates(context: Context, prepared: Prepared, document: string | undefined): ImportCandidates {
  const { reading, selection, redactor } = prepared;
  if (document === undefined) {
    checkClientServers(prepared);
    const { candidates, skipped } = clientCandidates(context, reading, selection);
    return { candidates, skipped: [...skipped, ...brokenNotices(prepared)] };
  }
  const { entries, faults } = readPasted(document, reading.clients);
  checkKnown('server in the document', selection.names, namesOf(entries));
  for (const entry of entries) redactor.learnFrom({ ...entry, own: true });
  const { candidates, skipped } = pastedCandidates(context, entries, selection);
  return { candidates, skipped: [...skipped, ...faults.map(({ message }) => notice('refused', message))] };
}

/** All that decides what runs, since a variable or a folder can change that as much as the command. */
function describe({ name, entry: { command = '', args = [], env, cwd, url, headers } }: ImportCandidate): string {
  const settings = Object.entries({ ...env, ...headers }).map(([key, value]) => `${key}=${value}`);
  const extras = [...(cwd ? [`in ${cwd}`] : []), ...(settings.length > 0 ? [`with ${commandLine(settings)}`] : [])];
  return oneLine([`${name}:`, url ?? commandLine([command, ...args]), ...extras].join(' '));
}

/** Why each candidate that is new code is left out, unless the user agrees to them. */
async function withoutConsent(
  context: Context,
  { write }: Prepared,
  candidates: ImportCandidate[],
  pasted: boolean,
): Promise<Notice[]> {
  const unapproved = candidates.filter(({ approved }) => !approved);
  if (!write || unapproved.length === 0) return [];
  const origin = pasted ? 'a pasted document' : 'a project file that no client has approved';
  const shown = withSecretsMoved(unapproved, context.stateDir, false).candidates.map(describe);
  const answer = await context.confirm(
    `These come from ${origin}, and will run as you:\n${shown.join('\n')}\nImport them?`,
  );
  if (answer === 'yes') return [];
  return unapproved.map(({ name }) => {
    const command = pasted
      ? ownCommand('import', '--from', 'FILE', '--write')
      : ownCommand('import', name, '--write', '--yes');
    const message =
      answer === 'no' ? 'You declined it.' : `It comes from ${origin}, so it needs the user's own yes: ${command}`;
    return notice(pasted ? 'refused' : 'skipped', message, { name });
  });
}

/** Adds to the inventory what clients have, or what a document holds. No name is overwritten, and no client changes. */
export async function importServers(context: Context, request: ImportRequest): Promise<Plan> {
  const prepared = prepare(context, request);
  const pasted = request.document !== undefined;
  const inventory = loadSettings(context).servers;
  const found = findCandidates(context, prepared, request.document);
  const known = found.candidates.filter(({ name }) => Object.hasOwn(inventory, name));
  const fresh = found.candidates.filter((candidate) => !known.includes(candidate));
  const refusals = await withoutConsent(context, prepared, fresh, pasted);

  const work = async (): Promise<Plan> => {
    const agreed = fresh.filter(({ name }) => !refusals.some((refusal) => refusal.name === name));
    const { candidates, secrets } = withSecretsMoved(agreed, context.stateDir, !pasted);
    // First, so that no reference is ever without its value.
    if (prepared.write) await storeSecrets(context.stateDir, secrets);
    return prepared.execute('import', (ledger) =>
      candidates.length > 0 ? [importJob(context, candidates, ledger)] : [],
    );
  };
  const plan = await (prepared.write ? withOwnLock(context.stateDir, work) : work());
  const kept = known.map(({ name }) =>
    notice(pasted ? 'skipped' : 'unchanged', 'The inventory has this name already.', { name }),
  );
  const skipped = found.skipped.filter(({ name }) => !known.some((candidate) => candidate.name === name));
  const redacted = (item: Notice): Notice => ({ ...item, message: prepared.redactor.text(item.message) });
  return withNotices(plan, [...kept, ...skipped, ...refusals].map(redacted));
}
