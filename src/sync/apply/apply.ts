import { isDeepStrictEqual } from 'node:util';
import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import type { ScopedEntry } from '../../../plugins/entries/read.ts';
import { exactLists, toolListsFor } from '../../catalog/tool-lists.ts';
import { UnsetReference } from '../../config/resolve.ts';
import type { ClientEntry } from '../../core/client-entries.ts';
import type { Machine } from '../../core/machine.ts';
import { isReference } from '../../core/redaction/redactor.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { Declined, type EntryEditor, editEntries, type Task } from '../engine/editor.ts';
import type { SyncJob } from '../engine/execute.ts';
import { isSameFile, type Ledger, type Ownership, ownershipOf } from '../engine/ledger.ts';
import type { Verb } from '../engine/plan.ts';
import { includes } from '../engine/selection.ts';
import type { SyncTarget } from '../engine/target.ts';
import { asServer, definitionIn, type InventoryServer, identityOf, withSecrets } from '../entries/definitions.ts';
import {
  desiredEntry,
  type EntryChoice,
  isChosen,
  isMeantFor,
  routeOf,
  type WriteOptions,
} from '../entries/desired.ts';
import { hasDeadLauncher } from '../entries/mend.ts';
import { holds, removeOwned, takeOwnership, writeOwned } from '../entries/ownership.ts';
import { relayArgv, usesOurStateDir } from '../entries/relay-argv.ts';
import { grantsAtRisk } from '../safeguards/grants.ts';
import type { Safeguards } from '../safeguards/safeguards.ts';

export interface ApplyOptions extends WriteOptions {
  /** Empty for all. */
  names: readonly string[];
  /** Overwrites our entries that were edited by hand, and a foreign entry that is named. */
  force?: boolean;
  /** The conflicts to overwrite, one by one. */
  overwrite?: readonly EntryChoice[];
  safeguards: Safeguards;
}

/** The inventory's servers that belong in a client. */
export function serversFor(
  inventory: Record<string, InventoryEntry>,
  client: ClientDescriptor,
): Map<string, InventoryServer> {
  const servers = new Map<string, InventoryServer>();
  for (const [name, entry] of Object.entries(inventory)) {
    const server = asServer(entry);
    if (server && isMeantFor(client, server)) servers.set(name, server);
  }
  return servers;
}

export function startsSame(machine: Machine, entry: ClientEntry | undefined, server: InventoryServer): boolean {
  if (!entry || entry.wrapper?.kind === 'inventory') return false;
  try {
    return identityOf(definitionIn(machine, entry)) === identityOf(withSecrets(machine, server));
  } catch (error) {
    if (error instanceof UnsetReference) return false;
    throw error;
  }
}

/** An entry exactly as `apply` writes one is ours even if the ledger is lost, or on another machine. */
function looksApplied(machine: Machine, editor: EntryEditor, isDesired: boolean): boolean {
  const entry = editor.entry();
  if (entry?.wrapper?.kind !== 'inventory' || entry.cwd !== null) return false;
  const onlyHandsOver = Object.values(entry.env).every((value) => isReference(value) || value.startsWith('!!js '));
  if (hasDeadLauncher(machine, entry)) return onlyHandsOver && entry.wrapper.name === editor.name && isDesired;
  return onlyHandsOver && isDeepStrictEqual(entry.wrapper.argv, relayArgv(machine, editor.target, editor.name));
}

/** Throws unless the entry is ours to change. */
function checkOurs(
  machine: Machine,
  editor: EntryEditor,
  { server, claim }: { server?: InventoryServer; claim?: Ownership },
  { force, names, overwrite = [] }: ApplyOptions,
): void {
  const entry = editor.entry();
  const [name, client] = [editor.name, editor.target.client.id];
  const isPicked = isChosen(overwrite, editor);
  if (claim ? holds(claim, entry) || force || isPicked : looksApplied(machine, editor, server !== undefined)) return;
  if (claim) {
    const message =
      'It was edited by hand after mcp-manager wrote or imported it. Put the edit in the inventory, or take it back.';
    throw new Declined('conflict', message, { kind: 'overwrite', name, client, isForeign: false });
  }
  if (!server) throw new Declined('unchanged', 'It is not ours.');
  if (isPicked || (force && names.includes(name))) return;
  const runsIt =
    entry?.wrapper?.kind === 'inventory' && entry.wrapper.name === editor.name && usesOurStateDir(machine, entry);
  if (runsIt || startsSame(machine, entry, server)) {
    if (!entry?.enabled) editor.note('It is switched off in this client.');
    throw new Declined('unchanged', 'The client has this server already, in an entry that is not ours.');
  }
  const message = 'The client has another server of this name, which is not ours. Rename one of them.';
  throw new Declined('conflict', message, { kind: 'overwrite', name, client, isForeign: true });
}

/** However it is spelled, a native entry that says the same needs no change, and no secret needs copying again. */
function isNativeAlready(machine: Machine, editor: EntryEditor, server: InventoryServer, claim: Ownership): boolean {
  const { client } = editor.target;
  const entry = editor.entry();
  if (!entry || entry.supervised || routeOf(client, server) !== 'native') return false;
  if (!startsSame(machine, entry, server)) return false;
  if (toolListsFor(server, client.id).length === 0) return !claim.tools;
  return exactLists(server, client.id).some((tools) => isDeepStrictEqual(tools, entry.tools));
}

/** An entry that was imported still runs by itself, and may hold grants that a relay would not. */
function checkKeepsGrants(
  machine: Machine,
  editor: EntryEditor,
  server: InventoryServer,
  { names }: ApplyOptions,
): void {
  const { client } = editor.target;
  const entry = editor.entry();
  const risk = entry && routeOf(client, server) === 'relay' && grantsAtRisk(machine, client, entry);
  if (risk && !names.includes(editor.name))
    throw new Declined('skipped', `${risk} Set \`supervise\` to false for it.`, {
      kind: 'include',
      name: editor.name,
      verb: 'apply',
    });
}

function reconcile(
  machine: Machine,
  editor: EntryEditor,
  server: InventoryServer | undefined,
  claim: Ownership | undefined,
  options: ApplyOptions,
): Verb {
  if (server && claim && isNativeAlready(machine, editor, server, claim)) {
    takeOwnership(editor, claim, toolListsFor(server, editor.target.client.id).length > 0);
    return 'update';
  }
  if (editor.slot()) checkOurs(machine, editor, { server, claim }, options);
  if (server) checkKeepsGrants(machine, editor, server, options);
  return server
    ? writeOwned(editor, desiredEntry(machine, editor, server, options), claim)
    : removeOwned(editor, claim);
}

export interface ApplyTarget {
  target: SyncTarget;
  /** Whether a server that the target lacks is added to it, rather than to another of the client's files. */
  takes(name: string): boolean;
}

/** Brings one of a client's files in step with the inventory. */
export function applyJob(
  machine: Machine,
  { target, takes }: ApplyTarget,
  servers: ReadonlyMap<string, InventoryServer>,
  ledger: Ledger,
  options: ApplyOptions,
): SyncJob {
  const { file } = target.address;
  const ownPaths = new Set(
    [...new Set(ledger.claims.map(({ address }) => address.file))].filter((path) => isSameFile(path, file)),
  );
  const claimed = ledger.claims.filter(({ address }) => ownPaths.has(address.file)).map(({ name }) => name);
  const isChosen = (name: string): boolean => includes(options.names, name);
  const tasksIn = (entries: ScopedEntry[]): Task[] => {
    const present = entries.filter(({ project }) => !project);
    const concerned = present.filter(({ name, wrapper }) => servers.has(name) || wrapper?.kind === 'inventory');
    const here = new Set([...[...servers.keys()].filter(takes), ...concerned.map(({ name }) => name)]);
    return [...new Set([...here, ...claimed])].filter(isChosen).map((name) => {
      const server = here.has(name) ? servers.get(name) : undefined;
      const run: Task['run'] = (editor) => reconcile(machine, editor, server, ownershipOf(ledger, file, name), options);
      return options.safeguards.guard({ name, run });
    });
  };
  return {
    target,
    needsLauncher: [...servers].some(([name, server]) => isChosen(name) && routeOf(target.client, server) === 'relay'),
    edit: (text) => editEntries(target, text, tasksIn),
  };
}
