import { homedir } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import { type EntryHolder, entryFor, ownOptionSets } from '../../config/own-options.ts';
import { ALL_SERVERS, entryInForce, limitsIn } from '../../config/projects.ts';
import { configFile, withDefaults } from '../../config/settings.ts';
import { readAndKeepConfig } from '../../config/state.ts';
import { isExcepted, isSwitchedOff, reasonOffIn } from '../../config/switched-off.ts';
import { parseDefinition, type ServerDefinition } from '../../core/definition.ts';
import { valueAt } from '../../core/json.ts';
import { type RunArguments, runsInventory } from '../../core/run-arguments.ts';
import type { InventoryEntry, Settings } from '../../core/settings.ts';
import { FileChanges } from '../../system/file-changes.ts';

/** The config in force, as it bears on one server. */
export interface RelaySettings extends Settings {
  entry: InventoryEntry;
  /** Undefined where the entry only sets options, or there is none. */
  definition: ServerDefinition | undefined;
  problem: string | undefined;
  /** The config is broken where it may limit this server, and no good one is known. */
  limitsAreUnknown: boolean;
}

/** A relay that cannot tell whose it is gets the name's options, and enforces pins if any server of the name does. */
function entryOf(named: InventoryEntry, holder: EntryHolder | undefined): InventoryEntry {
  if (holder) return entryFor(named, holder, homedir());
  return ownOptionSets(named).some(({ options }) => options.pin === 'enforce') ? { ...named, pin: 'enforce' } : named;
}

export function readRelaySettings(stateDir: string, name: string, holder?: EntryHolder): RelaySettings {
  const { config, problem, limitsAreUnknown } = readAndKeepConfig(stateDir);
  const settings = withDefaults(config);
  const own = valueAt(settings.servers, name) as InventoryEntry | undefined;
  const entry = entryOf(entryInForce(own, settings.servers[ALL_SERVERS], homedir()), holder);
  return {
    ...settings,
    restart: { ...settings.restart, ...entry.restart },
    health: { ...settings.health, ...entry.health },
    entry,
    definition: parseDefinition(entry),
    problem,
    limitsAreUnknown: limitsAreUnknown(name),
  };
}

export const dependsOnOwner = ({ entry }: RelaySettings): boolean =>
  Boolean(entry.exceptOwnIn ?? entry.ownToolsIn ?? entry.ownOptionsIn);

interface Limits {
  /** The server's lists, and those of the folders that hold its project. */
  lists: Pick<InventoryEntry, 'tools'>[];
  enforcesPins: boolean;
  /** Why no tool at all may be called. */
  refusal: string | undefined;
  /** Why the server is not to run at all. */
  off: string | undefined;
}

export interface SavedLimits {
  limits: Limits;
  problem: string | undefined;
  isWatched: boolean;
}

interface LimitedTarget {
  settings: RelaySettings;
  folder?: string;
  origin: { owner: string | null };
  findOwner(): Promise<void>;
  readSettings(): void;
}

export interface LiveLimitsOptions {
  run: RunArguments;
  stateDir: string;
  project: string;
  /** Gets each new reading of the config. */
  target: LimitedTarget;
  /** The client may now get other tools. */
  changed(): void;
  /** The config was broken, and is good again. */
  mended(): void;
  /** The target has settings that were just read. */
  adopted(): void;
  warn(problem: string): void;
}

/** Why the server is not to run for this client in this project, or undefined where it may. */
export function reasonNotOffered(run: RunArguments, target: LimitedTarget, startedIn: string): string | undefined {
  const { settings, origin, folder: project = startedIn } = target;
  const { entry } = settings;
  const client = run.client ?? null;
  if (isSwitchedOff(entry, client, runsInventory(run)) && !isExcepted(entry, origin.owner, homedir()))
    return `"${run.name}" is disabled.`;
  const reason = reasonOffIn(entry, { client, project }, runsInventory(run), homedir());
  return reason && `"${run.name}" offers nothing here: ${reason}.`;
}

/** What the config allows one relay, as the file is now. */
export class LiveLimits {
  private readonly file: FileChanges;
  private limits: Limits;
  private problem: string | undefined;
  private knowsOwner: boolean;

  /** What was `saved` holds until the first `current`, which tells of any difference. */
  constructor(
    private readonly options: LiveLimitsOptions,
    saved?: SavedLimits,
  ) {
    const { settings } = options.target;
    this.knowsOwner = saved !== undefined || dependsOnOwner(settings);
    this.file = new FileChanges(configFile(options.stateDir), () => this.reread());
    this.limits = saved?.limits ?? this.limitsIn(settings);
    this.problem = saved?.problem;
    this.noteProblem(settings.problem);
    if (saved?.isWatched) this.watch();
    this.watchIfLimited();
  }

  save(): SavedLimits {
    return { limits: this.limits, problem: this.problem, isWatched: this.file.isWatched };
  }

  current(): Limits {
    this.file.check();
    return this.limits;
  }

  /** Not for every idle relay, as Linux gives all of a user's programs together only 128 watchers. */
  watch(): void {
    this.file.watch();
  }

  /** Takes on the settings that the target has just read, for a caller who tells the client itself. */
  adopt(): void {
    const { run, target, mended, adopted } = this.options;
    const { definition, problem, limitsAreUnknown } = target.settings;
    if (dependsOnOwner(target.settings) && !this.knowsOwner) {
      // Judged now, a project's own server would be stopped for its namesake.
      void target.findOwner().then(() => this.ownerFound());
      return;
    }
    // A server that was taken out of the inventory runs on until its client leaves, and its limits with it.
    const isRemoved = runsInventory(run) && !definition;
    if (!isRemoved || limitsAreUnknown) this.limits = this.limitsIn(target.settings);
    if (this.problem !== undefined && problem === undefined) queueMicrotask(mended);
    this.noteProblem(problem);
    this.watchIfLimited();
    adopted();
  }

  /** A client that lacks tools would never call and so learn that it may have them. */
  private watchIfLimited(): void {
    const { lists, enforcesPins, off } = this.limits;
    if (lists.length > 0 || enforcesPins || off || this.options.target.settings.entry.watch || this.problem)
      this.watch();
  }

  reread(): void {
    const { target, changed } = this.options;
    const before = this.limits;
    target.readSettings();
    this.adopt();
    // The relay may be in the middle of sorting a message.
    if (!isDeepStrictEqual(before, this.limits)) queueMicrotask(changed);
  }

  private ownerFound(): void {
    this.knowsOwner = true;
    this.reread();
  }

  private noteProblem(problem: string | undefined): void {
    if (problem !== undefined && problem !== this.problem) this.options.warn(problem);
    this.problem = problem;
  }

  private limitsIn({ entry, problem, limitsAreUnknown }: RelaySettings): Limits {
    const { run, target } = this.options;
    const project = target.folder ?? this.options.project;
    const off = reasonNotOffered(run, target, project);
    const all = [entry, ...limitsIn(entry, project, homedir()).map(([, limits]) => limits)];
    const lists = all.flatMap(({ tools }) => (tools ? { tools } : []));
    return { lists, enforcesPins: entry.pin === 'enforce', refusal: limitsAreUnknown ? problem : off, off };
  }
}
