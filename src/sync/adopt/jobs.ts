import type { ClientsReading } from '../../clients/discover.ts';
import { writtenArgv } from '../../clients/launch-view.ts';
import { asWritten } from '../../clients/overrides.ts';
import { loadSettingsInForce } from '../../config/load.ts';
import { ownCommand } from '../../config/own-command.ts';
import { limitsIn } from '../../config/projects.ts';
import { isExcepted, isSwitchedOff } from '../../config/switched-off.ts';
import type { ClientEntry, ConfiguredServer } from '../../core/client-entries.ts';
import { groupBy } from '../../core/group-by.ts';
import { valueAt } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import type { InventoryEntry, Settings } from '../../core/settings.ts';
import { startsBatchFile, startsLauncher } from '../../launcher/launcher.ts';
import { Declined, type EntryEditor, editEntries, type Task } from '../engine/editor.ts';
import type { SyncJob } from '../engine/execute.ts';
import { adoptionOf, type Ledger, type Ownership, ownershipOf } from '../engine/ledger.ts';
import type { Verb } from '../engine/plan.ts';
import {
  eachEntryOnce,
  includes,
  isAskedProject,
  isSelected,
  isWritable,
  type Selection,
  targetsOf,
} from '../engine/selection.ts';
import { folderOfEntry, setOwnFlag } from '../entries/fields.ts';
import { hasDeadLauncher, useOurLauncher, useOwnName } from '../entries/mend.ts';
import { holds, takeOwnership } from '../entries/ownership.ts';
import type { Safeguards } from '../safeguards/safeguards.ts';
import { adoptEntry, checkVariablesPass } from './adopt.ts';
import { followProject } from './override-fields.ts';
import { releaseEntry } from './release.ts';

export interface AdoptScope {
  reading: ClientsReading;
  inventory: Settings['servers'];
  safeguards: Safeguards;
  /** Entries name our launcher, and it is missing. */
  restoresLauncher: boolean;
}

/** In a file that goes to other machines, only the server's own command works on all of them. */
function mendLauncher(machine: Machine, editor: EntryEditor, entry: ClientEntry, scope: AdoptScope): Verb {
  const { wrapper } = entry;
  const dead = `Its launcher ${writtenArgv(entry)[0]} does not exist here`;
  const travel = scope.safeguards.keptPortable(editor.target);
  if (travel && wrapper && wrapper.kind !== 'inventory') {
    releaseEntry(editor);
    editor.note(`${dead}. ${travel}, so the entry gets its own command back, which works on every machine.`);
    return 'release';
  }
  if (wrapper?.kind === 'inventory' && !Object.hasOwn(scope.inventory, wrapper.name))
    throw new Declined('refused', `${dead}, and this machine's inventory has no "${wrapper.name}". Add it there.`);
  useOurLauncher(machine, editor, entry);
  editor.note(`${dead}, so it gets this machine's.`);
  return 'update';
}

function leaveBatchFile(machine: Machine, editor: EntryEditor, entry: ClientEntry, claim?: Ownership): Verb {
  checkVariablesPass(machine, entry);
  useOurLauncher(machine, editor, entry);
  // Or else the next `apply` would take our change for the user's.
  if (claim && holds(claim, entry)) takeOwnership(editor, claim, claim.tools);
  editor.note('It started a .cmd file, which not every client can, and now starts an .exe.');
  return 'update';
}

/** Undefined where the entry needs no mending. */
function mend(
  machine: Machine,
  editor: EntryEditor,
  entry: ClientEntry,
  scope: AdoptScope,
  claim?: Ownership,
): Verb | undefined {
  const { wrapper } = entry;
  // A relay finds its entry, its log and its options by the name after `run`.
  const isCopy = wrapper !== null && wrapper.kind !== 'inventory' && wrapper.name !== entry.name;
  if (
    isCopy &&
    ['tools', 'ownToolsIn', 'ownOptionsIn', 'pin', 'projects', 'byProject'].some((limit) =>
      valueAt(scope.inventory, wrapper.name, limit),
    )
  ) {
    const ways = `Give "${editor.name}" the same limits, and put its own name after \`run\``;
    throw new Declined('skipped', `It runs under the name "${wrapper.name}", whose limits it would lose. ${ways}.`);
  }
  if (hasDeadLauncher(machine, entry)) return mendLauncher(machine, editor, entry, scope);
  if (startsBatchFile(machine, writtenArgv(entry))) return leaveBatchFile(machine, editor, entry, claim);
  if (isCopy) {
    useOwnName(machine, editor, entry, wrapper);
    editor.note(`It ran under the name "${wrapper.name}", and gets its own.`);
    if (wrapper.kind === 'url') editor.note(`If it needs a login, run \`${ownCommand('login', editor.name)}\`.`);
    return 'update';
  }
  if (scope.restoresLauncher && startsLauncher(machine, writtenArgv(entry)))
    throw new Declined('note', 'Its launcher is missing, and is installed again.');
  return undefined;
}

function adoptTask(machine: Machine, server: ConfiguredServer, scope: AdoptScope, ledger: Ledger): Task {
  const { name, file, transport, supervised } = server;
  return scope.safeguards.guard({
    name,
    project: server.section,
    run(editor) {
      const claim = server.scope === 'user' ? ownershipOf(ledger, file, name) : undefined;
      if (transport !== 'stdio' && !supervised && claim) {
        throw new Declined('skipped', 'It follows the inventory, so `apply` is what supervises it.');
      }
      const entry = editor.entry();
      const mended =
        entry && (mend(machine, editor, entry, scope, claim) ?? followProject(editor, server, scope.reading, ledger));
      if (mended) return mended;
      adoptEntry(machine, editor);
      return 'adopt';
    },
  });
}

export function adoptJobs(machine: Machine, scope: AdoptScope, servers: ConfiguredServer[], ledger: Ledger): SyncJob[] {
  const once = eachEntryOnce(asWritten(servers));
  const byFile = groupBy(once, ({ file }) => file);
  return targetsOf(machine, scope.reading, once).map((target) => {
    const own = byFile.get(target.address.file) ?? [];
    const tasks = own.map((server) => adoptTask(machine, server, scope, ledger));
    return {
      target,
      needsLauncher: own.some((server) =>
        server.isManager
          ? hasDeadLauncher(machine, server) || startsBatchFile(machine, writtenArgv(server))
          : !server.sandboxed,
      ),
      edit: (text) => editEntries(target, text, () => tasks),
    };
  });
}

/** Our switch goes with the relay, so the client's own takes its place. */
function keepSwitchedOff(editor: EntryEditor): void {
  const { dialect, client } = editor.target;
  if (editor.slot()?.section.off ?? dialect.entry.off) setOwnFlag(editor, false, '');
  else editor.note(`It was disabled, and runs again without the relay. Switch it off in ${client.name}.`);
}

export function releaseTask(
  { userHome }: Machine,
  { name, project }: Omit<Task, 'run'>,
  ledger: Ledger,
  options: InventoryEntry | undefined,
): Task {
  return {
    name,
    project,
    run(editor) {
      releaseEntry(editor, adoptionOf(ledger, editor.target.address.file, editor)?.step);
      const folder = folderOfEntry(editor);
      const forAll = isExcepted(options, folder, userHome) ? undefined : options;
      const limits = [forAll, ...limitsIn(options, folder, userHome).map(([, own]) => own)];
      if (limits.some((one) => isSwitchedOff(one, editor.target.client.id, false))) keepSwitchedOff(editor);
      return 'release';
    },
  };
}

/** Releases what is found from here, and what the ledger remembers in projects that are not. */
export function releaseJobs(
  machine: Machine,
  reading: ClientsReading,
  selection: Selection,
  ledger: Ledger,
): SyncJob[] {
  const found = asWritten(reading.servers).filter((server) => isSelected(selection, server) && isWritable(server));
  const inventory = new Map(Object.entries(loadSettingsInForce(machine).settings.servers));
  const seen = new Set(reading.files.map(({ path }) => path));
  const remembered = ledger.adoptions
    .filter(({ address, step }) => includes(selection.clients, address.client) && includes(selection.names, step.name))
    .flatMap(({ address }) => (seen.has(address.file) ? [] : [address]));
  const concerned = found.filter(({ supervised }) => supervised || selection.names.length > 0);

  return targetsOf(machine, reading, concerned, remembered).map((target) => {
    const here = found.find(({ file }) => file === target.address.file);
    // A relay that someone wrote into a project by hand is the project's, until that is asked for.
    const isOurs = (argv: string[]): boolean =>
      here?.scope !== 'project' || startsLauncher(machine, argv) || isAskedProject(selection, here.project);
    const isChosen = ({ name, wrapper }: ClientEntry): boolean =>
      selection.names.length > 0
        ? selection.names.includes(name) && (!wrapper || isOurs(wrapper.argv))
        : wrapper !== null && wrapper.kind !== 'inventory' && isOurs(wrapper.argv);
    const tasks = (entries: ClientEntry[]): Task[] =>
      entries
        .toReversed()
        .flatMap((entry) =>
          isChosen(entry) ? releaseTask(machine, entry, ledger, inventory.get(entry.wrapper?.name ?? '')) : [],
        );
    return { target, edit: (text) => editEntries(target, text, tasks) };
  });
}
