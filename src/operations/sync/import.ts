import { loadSettings, loadSettingsInForce } from '../../config/load.ts';
import { ownCommand } from '../../config/own-command.ts';
import { UsageError, UserError } from '../../core/errors.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { commandLine, oneLine } from '../../core/text.ts';
import { storeSecrets } from '../../inventory/secrets.ts';
import type { Principal } from '../../servers/call-target.ts';
import type { Context } from '../../servers/context.ts';
import { checkKnown, idsOf, namesOf } from '../../servers/select.ts';
import { readLedger } from '../../sync/engine/ledger.ts';
import { type Notice, notice, type Plan, withNotices } from '../../sync/engine/plan.ts';
import { inventoryTarget } from '../../sync/engine/target.ts';
import {
  type DifferingCopies,
  type ImportCandidate,
  type ImportCandidates,
  pastedCandidates,
} from '../../sync/import/candidates.ts';
import { clientOfChoice } from '../../sync/import/choice.ts';
import { clientCandidates } from '../../sync/import/from-clients.ts';
import { importJob, withSecretsMoved } from '../../sync/import/import.ts';
import { readPasted, withName } from '../../sync/import/pasted.ts';
import type { ChangedEntry } from '../../sync/undo.ts';
import { withOwnLock } from '../../system/locks.ts';
import type { CopyEffect } from '../supervision/take-effect.ts';
import { followChanges } from './follow.ts';
import { brokenNotices, checkClientServers, type Prepared, prepare, type SyncRequest } from './request.ts';

export interface ImportRequest extends SyncRequest {
  /** A config in any client's format, to import instead of what the clients have. `clients` then says who gets it. */
  document?: string;
  /** Whose copy to take where copies differ, even from the inventory's: for every name, or name by name. */
  prefer?: string | ReadonlyMap<string, string>;
}

/** A name whose copies differ, for the user to choose among. */
export interface Disagreement {
  name: string;
  /** What the inventory's entry runs, where it has the name. */
  imported: string | null;
  /** `choice` is the value of `prefer` that takes a copy. */
  copies: { choice: string; clients: string[]; runs: string }[];
}

export interface ImportPlan extends Plan {
  disagreements: Disagreement[];
  /** What running servers made of an entry that was replaced. */
  copies: CopyEffect[];
}

function findCandidates(context: Context, prepared: Prepared, { document, prefer }: ImportRequest): ImportCandidates {
  const { reading, selection, redactor } = prepared;
  const inventory = loadSettings(context).servers;
  if (document === undefined) {
    checkClientServers(prepared);
    if (typeof prefer === 'string') checkKnown('client', [clientOfChoice(prefer)], idsOf(reading.clients));
    const choiceFor = (name: string): string | undefined => (typeof prefer === 'string' ? prefer : prefer?.get(name));
    const { ledger } = readLedger(context.stateDir);
    const found = clientCandidates(context, reading, selection, { inventory, ledger, choiceFor });
    return { ...found, skipped: [...found.skipped, ...brokenNotices(prepared)] };
  }
  if (prefer !== undefined) throw new UsageError("`prefer` chooses among clients' copies, so it takes no document.");
  const { entries, faults, inputs } = withName(readPasted(document, reading.clients), selection.names);
  checkKnown('server in the document', selection.names, namesOf(entries));
  for (const entry of entries) redactor.learnFrom({ ...entry, own: true });
  const { candidates, skipped } = pastedCandidates(context, entries, selection, inputs);
  const known = candidates.filter(({ name }) => Object.hasOwn(inventory, name));
  return {
    candidates: candidates.filter((candidate) => !known.includes(candidate)),
    skipped: [
      ...known.map(({ name }) => notice('skipped', 'The inventory has this name already.', { name })),
      ...skipped,
      ...faults.map(({ message }) => notice('refused', message)),
    ],
    differing: [],
  };
}

/** All that decides what runs, since a variable or a folder can change that as much as the command. */
function launchText({ command = '', args = [], env, cwd, url, headers }: InventoryEntry): string {
  const settings = Object.entries({ ...env, ...headers }).map(([key, value]) => `${key}=${value}`);
  const extras = [...(cwd ? [`in ${cwd}`] : []), ...(settings.length > 0 ? [`with ${commandLine(settings)}`] : [])];
  return oneLine([url ?? commandLine([command, ...args]), ...extras].join(' '));
}

const describe = ({ name, entry }: ImportCandidate): string => `${oneLine(name)}: ${launchText(entry)}`;

function disagreementOf({ redactor }: Prepared, { name, imported, copies }: DifferingCopies): Disagreement {
  const runs = (entry: InventoryEntry): string => launchText(redactor.data(entry));
  return {
    name,
    imported: imported ? runs(imported) : null,
    copies: copies.map(({ entry, ...copy }) => ({ ...copy, runs: runs(entry) })),
  };
}

/** A chosen copy is new code for the clients that had another. */
async function confirmChoices(
  context: Context,
  candidates: ImportCandidate[],
  prefer: ImportRequest['prefer'],
): Promise<void> {
  const chosen = withSecretsMoved(
    candidates.filter((candidate) => candidate.chosen),
    context.stateDir,
    false,
  ).candidates;
  if (chosen.length === 0) return;
  const lines = chosen.map(
    (candidate) => `${describe(candidate)}, for ${candidate.entry.clients?.join(', ') ?? 'every client'}`,
  );
  const answer = await context.confirm(`Take these copies in place of the others?\n${lines.join('\n')}`);
  if (answer === 'no') throw new UserError('The user declined, so nothing was changed.');
  if (answer === 'yes') return;
  const command = ownCommand(
    'import',
    ...namesOf(chosen),
    ...(typeof prefer === 'string' ? ['--prefer', prefer] : []),
    '--write',
  );
  throw new UserError(`Nothing was changed: only the user can choose a copy. Ask them to run: ${command}`);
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

function replacements(context: Context, candidates: readonly ImportCandidate[]): ChangedEntry[] {
  const { address } = inventoryTarget(context);
  const { servers } = loadSettingsInForce(context).settings;
  const state = (value: unknown): ChangedEntry['before'] => ({ value, entry: undefined });
  return candidates.flatMap(({ name, replaces }) =>
    replaces ? { address, name, project: null, before: state(replaces), after: state(servers[name]) } : [],
  );
}

/** Adds to the inventory what clients have, or what a document holds. Only a chosen copy overwrites, and no client changes. */
export async function importServers(
  context: Context,
  request: ImportRequest,
  principal: Principal = 'assistant',
): Promise<ImportPlan> {
  const prepared = prepare(context, request);
  const pasted = request.document !== undefined;
  const found = findCandidates(context, prepared, request);
  if (prepared.write && principal !== 'user') await confirmChoices(context, found.candidates, request.prefer);
  const refusals = await withoutConsent(context, prepared, found.candidates, pasted);
  for (const { replaces } of found.candidates) if (replaces) prepared.redactor.learnFrom(replaces);

  const work = async (): Promise<Plan> => {
    const agreed = found.candidates.filter(({ name }) => !refusals.some((refusal) => refusal.name === name));
    const { candidates, secrets } = withSecretsMoved(agreed, context.stateDir, !pasted);
    // First, so that no reference is ever without its value.
    if (prepared.write) await storeSecrets(context.stateDir, secrets);
    return prepared.execute('import', (ledger) =>
      candidates.length > 0 ? [importJob(context, candidates, ledger)] : [],
    );
  };
  const plan = await (prepared.write ? withOwnLock(context.stateDir, work) : work());
  const redacted = (item: Notice): Notice => ({ ...item, message: prepared.redactor.text(item.message) });
  const copies = prepared.write ? await followChanges(context, plan, replacements(context, found.candidates)) : [];
  const disagreements = found.differing.map((differing) => disagreementOf(prepared, differing));
  return withNotices({ ...plan, disagreements, copies }, [...found.skipped, ...refusals].map(redacted));
}
