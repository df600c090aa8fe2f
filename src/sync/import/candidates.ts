import { asReference, inventoryFields, toDefinition } from '../../../plugins/entries/portable.ts';
import { gatewayServerOf } from '../../../plugins/entries/wrapper.ts';
import { isOpenFolder } from '../../../plugins/variables.ts';
import type { ClientEntry } from '../../core/client-entries.ts';
import type { ServerDefinition } from '../../core/definition.ts';
import { mapStrings, mapValues } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import type { InventoryEntry, Settings } from '../../core/settings.ts';
import { oneLine } from '../../core/text.ts';
import type { Advised } from '../../core/ways.ts';
import { pastedOptions } from '../../inventory/imported-options.ts';
import { placeholderNote, withValuesMissing } from '../../inventory/missing-values.ts';
import { templateOfPasted } from '../../inventory/placeholders.ts';
import { remoteBehind } from '../adopt/release.ts';
import type { Ledger, Ownership } from '../engine/ledger.ts';
import { type Notice, notice } from '../engine/plan.ts';
import { includes, type Selection } from '../engine/selection.ts';

/** A server that the inventory could take. Its secrets are still literal. */
export interface ImportCandidate {
  name: string;
  entry: InventoryEntry;
  /** False for code that neither the user nor a client has agreed to run. */
  approved: boolean;
  /** The clients' entries that follow the inventory once it has the server. */
  claims: Ownership[];
  notes: (string | Advised)[];
  /** The user chose it over other copies. */
  chosen?: boolean;
  /** The inventory's entry that it takes the place of. */
  replaces?: InventoryEntry;
}

/** The different things that one name starts. */
export interface DifferingCopies {
  name: string;
  imported: InventoryEntry | undefined;
  /** The clients' copies that differ from it, best first. `choice` is what names one. */
  copies: { choice: string; clients: string[]; entry: InventoryEntry }[];
}

/** What there is besides the clients' entries. */
export interface ImportScope {
  inventory: Settings['servers'];
  ledger: Ledger;
  /** The copy that the user wants of a name. */
  choiceFor(name: string): string | undefined;
}

export interface ImportCandidates {
  candidates: ImportCandidate[];
  skipped: Notice[];
  differing: DifferingCopies[];
}

export const isOurOwn = (entry: ClientEntry): boolean =>
  entry.isManager ||
  entry.wrapper?.kind === 'inventory' ||
  (entry.command ?? entry.url) === null ||
  gatewayServerOf(entry.url) !== undefined;

export const unresolvedNote = (unresolved: string[]): string => `Only its client can fill in ${unresolved.join(', ')}`;

/** Some clients round a long number and others don't, and `apply` would write over the only copy of its digits. */
export function refuseRounded<Entry extends ClientEntry>(
  entries: readonly Entry[],
): { exact: Entry[]; refused: Notice[] } {
  const refused = entries.flatMap((entry) => {
    if (entry.roundedFields.length === 0) return [];
    const fields = oneLine(entry.roundedFields.join(', '));
    return notice('refused', `A number this long loses digits unless it is in quotes. Quote ${fields}.`, entry);
  });
  return { exact: entries.filter(({ roundedFields }) => roundedFields.length === 0), refused };
}

/** An adopted remote entry keeps its headers in its environment. */
export function convert(
  { userHome }: Machine,
  entry: ClientEntry,
  project: string | null,
): ReturnType<typeof toDefinition> {
  if (entry.wrapper?.kind !== 'url') return toDefinition(entry, { userHome, project });
  const { headers, headerVariables } = remoteBehind(entry, entry.wrapper);
  const headersFromEnv = mapValues(headerVariables, asReference);
  return toDefinition({ ...entry, headers, headersFromEnv }, { userHome, project });
}

/** What a pasted entry starts, with its variables as its author meant them. */
export function pastedFields(definition: ServerDefinition): InventoryEntry {
  const { envFile, ...fields } = inventoryFields(definition);
  // In a snippet it is a placeholder, since the server may go to clients that have no such variable.
  const asWritten = (text: string): string =>
    text.replace(/\$\{env:(\w+)\}/g, (whole, name: string) => (isOpenFolder(name) ? `\${${name}}` : whole));
  const { args, env, ...rest } = { ...mapStrings(fields, asWritten), ...(envFile && { envFile }) };
  const variables = mapValues(env ?? {}, (value) =>
    value.replace(/^(?:\$([A-Z]+_[A-Z\d_]+)|%([A-Z]+_[A-Z\d_]+)%)$/, '${env:$1$2}'),
  );
  // A server such as mcp-remote fills in the entry's own variables itself, which keeps a key off its command line.
  const isOwn = (name: string): boolean => Object.hasOwn(variables, name) && !variables[name]?.includes(`{env:${name}`);
  const forServer = (arg: string): string =>
    arg.replace(/\$\{env:(\w+)\}/g, (whole, name: string) => (isOwn(name) ? `\${${name}}` : whole));
  return { ...rest, ...(args && { args: args.map(forServer) }), ...(env && { env: variables }) };
}

export function pastedCandidates(
  machine: Machine,
  entries: readonly ClientEntry[],
  { names, clients }: Selection,
  declared: readonly unknown[] = [],
): ImportCandidates {
  const chosen = entries.filter(({ name }) => includes(names, name));
  const { exact, refused } = refuseRounded(chosen.filter((entry) => !isOurOwn(entry)));
  const candidates = exact.map((source): ImportCandidate => {
    const { definition, unresolved } = convert(machine, source, null);
    const template = templateOfPasted(pastedFields(definition), { declared });
    const open = withValuesMissing(source.name, template);
    const entry = {
      ...open.entry,
      ...(clients.length > 0 && { clients: [...clients] }),
      ...pastedOptions(source),
      ...(!source.enabled && { enabled: false }),
    };
    const foreign = unresolved.filter((text) => !template.inputs.some(({ example }) => example === text));
    const notes = [
      ...(foreign.length > 0 ? [`${unresolvedNote(foreign)}. Edit that in the inventory.`] : []),
      ...(open.toEdit.length > 0 ? [placeholderNote(source.name, open.toEdit)] : []),
    ];
    return { name: source.name, entry, approved: false, claims: [], notes };
  });
  const skipped = chosen.filter(isOurOwn).map(({ name }) => notice('skipped', 'It runs mcp-manager.', { name }));
  return { candidates, skipped: [...skipped, ...refused], differing: [] };
}
