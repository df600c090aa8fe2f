import { differingFields, fieldsOf } from '../../clients/compare.ts';
import { loadSettings, loadSettingsInForce } from '../../config/load.ts';
import { ownCommand } from '../../config/own-command.ts';
import { UsageError, UserError } from '../../core/errors.ts';
import type { InventoryEntry, Settings } from '../../core/settings.ts';
import { oneLine } from '../../core/text.ts';
import type { Way } from '../../core/ways.ts';
import { launchText } from '../../inventory/launch-text.ts';
import { liftedLimits } from '../../inventory/lifted-limits.ts';
import { readSecretValues } from '../../inventory/secret-store.ts';
import { referencedSecrets } from '../../inventory/secrets.ts';
import { separateSecrets } from '../../inventory/separate-secrets.ts';
import type { Principal } from '../../servers/call-target.ts';
import type { Context } from '../../servers/context.ts';
import { loadServers } from '../../servers/load.ts';
import { checkKnown, idsOf, namesOf } from '../../servers/select.ts';
import { readLedger } from '../../sync/engine/ledger.ts';
import { type Notice, notice, type Plan, withNotices } from '../../sync/engine/plan.ts';
import { includes } from '../../sync/engine/selection.ts';
import { inventoryTarget } from '../../sync/engine/target.ts';
import {
  type DifferingCopies,
  type ImportCandidate,
  type ImportCandidates,
  pastedCandidates,
} from '../../sync/import/candidates.ts';
import { clientOfChoice } from '../../sync/import/choice.ts';
import { clientCandidates } from '../../sync/import/from-clients.ts';
import { withSecretsMoved } from '../../sync/import/import.ts';
import { readPasted, withName } from '../../sync/import/pasted.ts';
import { portableCandidates } from '../../sync/portable/candidates.ts';
import { type PortableDocument, readPortable, servicesFor } from '../../sync/portable/document.ts';
import type { ChangedEntry } from '../../sync/undo.ts';
import type { CopyEffect } from '../supervision/take-effect.ts';
import { withPastedLineSplit } from '../whole-line.ts';
import { followChanges } from './follow.ts';
import { followSecrets } from './follow-secrets.ts';
import { gatherSecrets, missingSecrets, storedSecretNotices, storedSecretsFor } from './import-secrets.ts';
import { newServices } from './import-services.ts';
import { writeImport } from './import-write.ts';
import { brokenNotices, checkClientServers, type Prepared, prepare, type SyncRequest } from './request.ts';

export interface ImportRequest extends SyncRequest {
  /** A config in any client's format or our own, to import instead of what the clients have. `clients` then says who gets it. */
  document?: string;
  /** Other names for servers of a document that is in a client's format. */
  renamed?: readonly { name: string; as: string }[];
  /** Values for the secrets that a document's servers refer to and that are not stored. The user is asked for the rest. */
  keys?: Readonly<Record<string, string>>;
  /** Keeps those values in the system's keychain. */
  keychain?: boolean;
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
  /** The secrets that a document's servers refer to, and that have no value. */
  missingSecrets: string[];
}

interface Found extends ImportCandidates {
  /** What a document in our own format has besides its servers. */
  portable?: PortableDocument;
  /** The inventory's entries that have the names of a document's servers. */
  present?: [name: string, entry: InventoryEntry][];
}

function fromDocument(
  context: Context,
  { reading, selection, redactor }: Prepared,
  document: string,
  renamed: ImportRequest['renamed'],
): Found {
  const portable = readPortable(context, document);
  if (portable) {
    checkKnown('server in the document', selection.names, Object.keys(portable.servers));
    for (const entry of Object.values(portable.servers)) redactor.learnFrom({ ...entry, own: true });
    redactor.learn(Object.values(portable.secrets));
    const here = { services: loadSettings(context).services, clients: reading.clients, selection };
    return { candidates: portableCandidates(context, portable, here), skipped: [], differing: [], portable };
  }
  const { entries: written, faults, inputs } = withName(readPasted(document, reading.clients), selection.names);
  checkKnown('server in the document', selection.names, namesOf(written));
  const refused = faults.map(({ message }) => notice('refused', message));
  const entries = written.flatMap((entry) => {
    try {
      return includes(selection.names, entry.name) ? withPastedLineSplit(context, entry) : entry;
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      refused.push(notice('refused', error.message, { name: entry.name }));
      return [];
    }
  });
  for (const entry of entries) redactor.learnFrom({ ...entry, own: true });
  const nameFor = (name: string): string => renamed?.find((one) => one.name === name)?.as ?? name;
  const named = entries.map((entry) => ({ ...entry, name: nameFor(entry.name) }));
  const found = pastedCandidates(context, named, { ...selection, names: selection.names.map(nameFor) }, inputs);
  return { ...found, skipped: [...found.skipped, ...refused] };
}

/** An old document must not bring an old key back, so a new one is only pointed out. `as` is a name that is free. */
function takenNotice(context: Context, { name, entry }: ImportCandidate, old: InventoryEntry, as?: string): Notice {
  const given = separateSecrets(context.stateDir, name, { old, given: entry }, readSecretValues(context));
  const newKeys = Object.keys(given.secrets).filter((secret) => referencedSecrets(old).includes(secret));
  const ways = newKeys.map((secret): Way => ({ kind: 'set-secret', name: secret }));
  const isAnother = newKeys.length + differingFields([fieldsOf(old), fieldsOf(given.entry)]).length > 0;
  if (as && isAnother) ways.push({ kind: 'rename', name, as });
  const message = `The inventory has this name already.${newKeys.length > 0 ? " It keeps its own key, and not the document's." : ''}`;
  return notice('skipped', message, { name }, ...ways);
}

function freeName(name: string, taken: readonly string[]): string {
  let number = 2;
  while (taken.includes(`${name}-${number}`)) number++;
  return `${name}-${number}`;
}

function findCandidates(context: Context, prepared: Prepared, { document, prefer, renamed }: ImportRequest): Found {
  const { reading, selection } = prepared;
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
  const found = fromDocument(context, prepared, document, renamed);
  const known = found.candidates.filter(({ name }) => Object.hasOwn(inventory, name));
  const oldOf = ({ name }: ImportCandidate): InventoryEntry => inventory[name] ?? {};
  const taken = [...Object.keys(inventory), ...namesOf(found.candidates)];
  // A server of our own format is tied to its secrets and services by name.
  const noticeOf = (candidate: ImportCandidate): Notice =>
    takenNotice(context, candidate, oldOf(candidate), found.portable ? undefined : freeName(candidate.name, taken));
  return {
    ...found,
    candidates: found.candidates.filter((candidate) => !known.includes(candidate)),
    skipped: [...known.map(noticeOf), ...found.skipped],
    present: known.map((candidate) => [candidate.name, oldOf(candidate)]),
  };
}

const describe = ({ name, entry }: ImportCandidate): string => `${oneLine(name)}: ${launchText(entry)}`;

/** What else a yes to a document's entry covers: its services, the limits that it lifts, and the stored secrets that it gets. */
function furtherLines(context: Context, { entry }: ImportCandidate, offered: Settings['services']): string[] {
  const services = newServices(context, [entry], offered);
  const commands = Object.entries(services).flatMap(([name, { start, stop }]) =>
    [start, stop].flatMap((run) => (run?.command ? `service ${oneLine(name)}: ${launchText(run)}` : [])),
  );
  const secrets = storedSecretsFor(context.stateDir, [entry, services]);
  const lines = [...commands, ...(secrets.length > 0 ? [`gets your stored secret ${secrets.join(', ')}`] : [])];
  return [
    ...lines.map((line) => `  ${line}`),
    ...liftedLimits({}, entry, context.userHome).map((field) => `  sets ${field} to ${JSON.stringify(entry[field])}`),
  ];
}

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
  { write, redactor }: Prepared,
  candidates: ImportCandidate[],
  /** The services of the document that they come from, if they come from one. */
  pasted: Settings['services'] | false,
): Promise<Notice[]> {
  const unapproved = candidates.filter(({ approved }) => !approved);
  if (!write || unapproved.length === 0) return [];
  const origin = pasted ? 'a pasted document' : 'a project file that no client has approved';
  const shown = withSecretsMoved(unapproved, context.stateDir, false).candidates.flatMap((candidate) => [
    describe(candidate),
    ...(pasted ? furtherLines(context, candidate, pasted) : []),
  ]);
  const answer = await context.confirm(
    `These come from ${origin}, and will run as you:\n${redactor.maskKnown(shown.join('\n'))}\nImport them?`,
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
  const { write, redactor } = prepared;
  const offered = found.portable?.services ?? {};
  const refusals = await withoutConsent(context, prepared, found.candidates, pasted && offered);
  for (const { replaces } of found.candidates) if (replaces) redactor.learnFrom(replaces);
  const agreed = found.candidates.filter(({ name }) => !refusals.some((refusal) => refusal.name === name));
  const entries = agreed.map(({ name, entry }): [string, InventoryEntry] => [name, entry]);
  const services = found.portable
    ? newServices(
        context,
        agreed.map(({ entry }) => entry),
        offered,
      )
    : {};

  const all = { ...loadSettings(context).services, ...services };
  const ofDocument = pasted ? [...entries, ...(found.present ?? [])] : [];
  const needs = new Map(ofDocument.map(([name, entry]) => [name, [entry, servicesFor([entry], all)] as const]));
  // A document's own values count only for what the user has agreed to.
  const carried = Object.entries(found.portable?.secrets ?? {}).filter(([secret]) =>
    referencedSecrets(entries.map(([name]) => needs.get(name))).includes(secret),
  );
  const given = { ...Object.fromEntries(carried), ...request.keys };
  const remarks = pasted ? storedSecretNotices(context, entries, needs, given) : [];
  const values = write ? await gatherSecrets(context, needs, given) : {};

  const keychain = request.keychain === true;
  const plan = await writeImport(context, prepared, {
    candidates: agreed,
    fromClients: !pasted,
    services,
    values,
    keychain,
  });
  const copies = write ? await followChanges(context, plan, replacements(context, found.candidates)) : [];
  const replaced = write ? plan.files.flatMap(({ secret }) => secret ?? []) : [];
  if (replaced.length > 0) copies.push(...(await followSecrets(context, await loadServers(context), replaced, plan)));
  const disagreements = found.differing.map((differing) => disagreementOf(prepared, differing));
  const missing = missingSecrets(context.stateDir, needs, given);
  const stored = Object.keys(values).map((secret) => notice('note', `Stored the secret ${secret}.`));
  const notices = [...found.skipped, ...refusals, ...remarks, ...stored];
  const redacted = (item: Notice): Notice => ({ ...item, message: redactor.text(item.message) });
  return withNotices({ ...plan, disagreements, copies, missingSecrets: missing }, notices.map(redacted));
}
