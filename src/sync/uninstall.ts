import type { ScopedEntry } from '../../plugins/entries/read.ts';
import { gatewayServerOf } from '../../plugins/entries/wrapper.ts';
import type { ClientsReading } from '../clients/discover.ts';
import { enabledHttpClients } from '../clients/http-clients.ts';
import { writtenArgv } from '../clients/launch-view.ts';
import { asWritten } from '../clients/overrides.ts';
import { ownCommand } from '../config/own-command.ts';
import { defaultStateDir, homeFlag } from '../config/paths.ts';
import { isInProjects, projectsOf } from '../config/projects.ts';
import type { ClientEntry, ConfiguredServer } from '../core/client-entries.ts';
import { UserError } from '../core/errors.ts';
import type { Machine } from '../core/machine.ts';
import type { Redactor } from '../core/redaction/redactor.ts';
import type { InventoryEntry } from '../core/settings.ts';
import { startsLauncher } from '../launcher/launcher.ts';
import { releaseTask } from './adopt/jobs.ts';
import { instructionsJobs } from './apply/instructions.ts';
import { Declined, type EntryEditor, editEntries, type Task } from './engine/editor.ts';
import type { SyncJob } from './engine/execute.ts';
import { type Ledger, type Ownership, ownershipOf } from './engine/ledger.ts';
import type { Verb } from './engine/plan.ts';
import { isWritable, targetsOf } from './engine/selection.ts';
import type { SyncTarget, TargetAddress } from './engine/target.ts';
import { asServer } from './entries/definitions.ts';
import { removeOwned, writeOwned } from './entries/ownership.ts';
import { usesOurStateDir } from './entries/relay-argv.ts';
import { standingAlone } from './entries/stand-alone.ts';
import { keepLimits } from './entries/stand-alone-limits.ts';
import { Safeguards } from './safeguards/safeguards.ts';

export interface UninstallScope {
  reading: ClientsReading;
  /** Throws where the config is broken. */
  serverNamed(name: string): InventoryEntry | undefined;
  /** From the last good config, so that a broken one cannot keep adopted entries from being released. */
  optionsFor(name: string): InventoryEntry | undefined;
  /** Removes the entries that their clients cannot run alone. */
  force?: boolean;
  /** Hears of values that would be copied into a client's file, and says whether they may be. */
  mayCopy(copy: string): boolean;
  /** Gets values that the diff must mask. */
  redactor: Redactor;
}

function isOurManager(machine: Machine, entry: ClientEntry): boolean {
  // In a manager's entry, only a package runner has a `--`.
  const stateDir = homeFlag(entry.args.filter((arg) => arg !== '--')) ?? defaultStateDir(machine.userHome);
  return entry.isManager && (startsLauncher(machine, writtenArgv(entry)) || stateDir === machine.stateDir);
}

/** What someone wrote into a project by hand is the project's: only the launcher's path marks an entry there as ours. */
function dependsOnUs(machine: Machine, server: ConfiguredServer): boolean {
  if (server.scope === 'project') return startsLauncher(machine, writtenArgv(server));
  return isWritable(server) && (usesOurStateDir(machine, server) || isOurManager(machine, server));
}

function writeNatively(
  machine: Machine,
  editor: EntryEditor,
  entry: ClientEntry,
  claim: Ownership | undefined,
  scope: UninstallScope,
): Verb {
  const { client, address } = editor.target;
  const name = entry.wrapper?.name ?? entry.name;
  const server = asServer(scope.serverNamed(name));
  if (!server) {
    editor.note('The inventory no longer has it, so the entry is removed.');
    return removeOwned(editor, claim);
  }
  if (!isInProjects(server.projects, editor.project ?? address.file, machine.userHome)) {
    const ways = `${ownCommand('export', name, '--format', client.id)} gives an entry for a project's own file`;
    editor.note(`Without the relay every project would get it, so the entry is removed. ${ways}.`);
    return removeOwned(editor, claim);
  }
  try {
    const { desired, copies } = standingAlone(machine, editor, entry, server);
    scope.redactor.learn(copies.flatMap((name) => machine.env[name] ?? []));
    const copy = `${copies.join(', ')} into ${address.file}, for ${entry.name}`;
    if (copies.length > 0 && !scope.mayCopy(copy)) throw new Declined('conflict', `It now needs a copy of ${copy}.`);
    if (copies.length > 0) editor.note(`Its entry holds the value of ${copies.join(', ')}.`);
    const verb = writeOwned(editor, desired, claim);
    keepLimits(machine, editor, server, name);
    return verb;
  } catch (error) {
    if (!(error instanceof UserError) || error instanceof Declined) throw error;
    if (!scope.force)
      throw new Declined('refused', `${error.message} It needs mcp-manager; --force removes the entry.`);
    editor.note(`${client.name} cannot run it without mcp-manager, so the entry is removed.`);
    return removeOwned(editor, claim);
  }
}

/** A release that leaves the entry with the limits that its relay held. */
function keepingLimits(machine: Machine, release: Task, name: string, options: InventoryEntry = {}): Task {
  return {
    ...release,
    run(editor) {
      const verb = release.run(editor);
      keepLimits(machine, editor, options, name);
      if (projectsOf(options, false)) editor.note('Without the relay, its `projects` no longer hold.');
      return verb;
    },
  };
}

function taskFor(
  machine: Machine,
  target: SyncTarget,
  entry: ScopedEntry,
  scope: UninstallScope,
  ledger: Ledger,
): Task[] {
  const { name, project, wrapper } = entry;
  const claim = project ? undefined : ownershipOf(ledger, target.address.file, name);
  if (isOurManager(machine, entry)) return [{ name, project, run: (editor) => removeOwned(editor, claim) }];
  if (!usesOurStateDir(machine, entry) && !(claim && gatewayServerOf(entry.url))) return [];
  if (wrapper && wrapper.kind !== 'inventory') {
    const options = scope.optionsFor(wrapper.name);
    return [keepingLimits(machine, releaseTask(machine, entry, ledger, options), wrapper.name, options)];
  }
  return [{ name, project, run: (editor) => writeNatively(machine, editor, entry, claim, scope) }];
}

/** Everything it takes for each client to work with no mcp-manager. */
export function uninstallJobs(machine: Machine, scope: UninstallScope, ledger: Ledger): SyncJob[] {
  const { reading } = scope;
  const safeguards = new Safeguards(machine, reading);
  const ours = asWritten(reading.servers).filter((server) => dependsOnUs(machine, server));
  // A client that the user has taken out of `httpClients` is never called.
  const apis = enabledHttpClients(machine).map(({ url }) => url);
  const isReachable = ({ kind, file }: TargetAddress): boolean => kind !== 'api' || apis.includes(file);
  const remembered = [...ledger.claims, ...ledger.adoptions].map(({ address }) => address).filter(isReachable);
  const entryJobs = targetsOf(machine, reading, ours, remembered).map((target): SyncJob => {
    const tasksIn = (entries: ScopedEntry[]): Task[] =>
      entries
        .toReversed()
        .flatMap((entry) => taskFor(machine, target, entry, scope, ledger))
        .map((task) => safeguards.guardReversal(task));
    return { target, edit: (text) => editEntries(target, text, tasksIn) };
  });
  const blockJobs = reading.clients.flatMap((client) => instructionsJobs(machine, client, undefined, scope.force));
  return [...entryJobs, ...blockJobs];
}
