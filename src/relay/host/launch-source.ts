import { homedir } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import { Origin, type SavedOrigin } from '../../clients/origin/origin.ts';
import type { EntryHolder } from '../../config/own-options.ts';
import { isInProjects } from '../../config/projects.ts';
import { resolveLaunch } from '../../config/resolve.ts';
import { configFile } from '../../config/settings.ts';
import { parseDefinition } from '../../core/definition.ts';
import { UserError, unlessRefused } from '../../core/errors.ts';
import { tryParseJson } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import { type RunArguments, runsInventory } from '../../core/run-arguments.ts';
import type { Launch } from '../../core/servers.ts';
import { environmentBeforeNpx } from '../../packages/npx/environment.ts';
import { stampOf } from '../../system/disk.ts';
import { withWorkingPath } from '../../system/search-path.ts';
import { dotenvFiles } from '../lazy/cache-key.ts';
import { dependsOnOwner, type RelaySettings, readRelaySettings } from './settings.ts';

export interface SavedLaunchSource {
  origin: SavedOrigin;
  startedWith: string | undefined;
  folder: string | undefined;
}

/** What a relay is to start, and under which settings. Both may change between one start and the next. */
export class LaunchSource {
  settings: RelaySettings;
  /** The folder that the client has open, where that had to be found out. */
  folder: string | undefined;
  readonly origin: Origin;
  /** Resolves once `origin.startup` has what the client's entry says. It never rejects. */
  readonly opened: Promise<void>;
  private readonly stateDir: string;
  private readonly recordedPath: string | undefined;
  /** For a relay that a manager started: the server of which it runs a copy. */
  private readonly standsFor: EntryHolder | undefined;
  /** The client's files have been searched for this relay's entry. */
  private hasSearched = false;
  private learnt: Launch | undefined;
  private resolved: Launch | undefined;
  /** The fingerprint of the latest start. */
  private startedWith: string | undefined;

  constructor(
    run: RunArguments,
    { env: given, stateDir, cwd }: Pick<Machine, 'stateDir' | 'cwd' | 'env'>,
    private readonly redactor: Redactor,
    saved?: SavedLaunchSource,
  ) {
    const {
      MCP_MANAGER_FALLBACK_PATH,
      MCP_MANAGER_HOLDER,
      MCP_MANAGER_NODE_OPTIONS,
      MCP_MANAGER_OWN_VARIABLES,
      MCP_MANAGER_RUNTIME,
      ...rest
    } = environmentBeforeNpx(given);
    // The launcher sets a server's NODE_OPTIONS aside, lest they apply to the relay's own Node.
    const env = MCP_MANAGER_NODE_OPTIONS === undefined ? rest : { ...rest, NODE_OPTIONS: MCP_MANAGER_NODE_OPTIONS };
    // A manager that starts a relay names the entry's variables, parted by the one sign that no name can hold.
    const own = MCP_MANAGER_OWN_VARIABLES?.split('=') ?? [];
    redactor.learnFrom({ own: true, env: Object.fromEntries(own.map((variable) => [variable, env[variable]])) });
    this.stateDir = stateDir;
    // On Windows a desktop's programs have the user's whole PATH.
    this.recordedPath = process.platform === 'win32' ? undefined : MCP_MANAGER_FALLBACK_PATH;
    this.standsFor = tryParseJson(MCP_MANAGER_HOLDER ?? '') as EntryHolder | undefined;
    this.origin = new Origin(stateDir, { run, env, cwd }, saved?.origin);
    this.settings = readRelaySettings(stateDir, run.name, this.holder());
    this.startedWith = saved?.startedWith;
    this.folder = saved?.folder;
    this.opened = this.origin.readStartup().then(() => this.findOwner());
  }

  /** Refuses a name that cannot mean anything. A broken config is no such case, as it may be mended under us. */
  assertDefined(): void {
    const { entry, definition, servers, problem } = this.settings;
    const { name } = this.origin.start.run;
    if (!runsInventory(this.origin.start.run) || problem !== undefined) return;
    if (entry.enabled === false) throw new UserError(`"${name}" is disabled in the inventory.`);
    if (definition) return;
    const known = Object.keys(servers).join(', ') || 'none';
    throw new UserError(
      `${configFile(this.stateDir)} defines no server "${name}" (it has: ${known}). Or give a command after --.`,
    );
  }

  /** Resolves once `origin.owner` is known and `settings` go by it, where the config depends on it. */
  async findOwner(): Promise<void> {
    if (!dependsOnOwner(this.settings)) return;
    await this.origin.entry();
    this.hasSearched = true;
    this.readSettings();
  }

  /** Whether the folder that the client has open matters, and has to be found out. */
  get dependsOnFolder(): boolean {
    const { projects, byProject, ownOptionsIn } = this.settings.entry;
    const seeksOwner = ownOptionsIn && this.hasSearched && this.holderByEntry() === undefined;
    return Boolean(projects ?? byProject ?? seeksOwner) && process.env.CLAUDE_PROJECT_DIR === undefined;
  }

  readSettings(): void {
    this.settings = readRelaySettings(this.stateDir, this.origin.start.run.name, this.holder());
  }

  save(): SavedLaunchSource {
    return { origin: this.origin.save(), startedWith: this.startedWith, folder: this.folder };
  }

  reload(): void {
    this.readSettings();
    this.resolved = undefined;
  }

  /** Throws a UserError where the entry cannot be launched. */
  launch(): Launch {
    if (this.origin.withheld) throw new UserError(this.origin.withheld);
    if (this.resolved) return this.resolved;
    const { run, env, cwd } = this.origin.start;
    const [command, ...args] = run.command;
    const launch: Launch =
      command === undefined ? this.fromDefinition() : { transport: 'stdio', command, args, env, cwd };
    // A failed server's entry is read again and again.
    if (!this.learnt || !isDeepStrictEqual(launch, this.learnt)) this.redactor.learnFrom(launch);
    this.learnt = launch;
    const { recordedPath } = this;
    this.resolved = launch.transport === 'stdio' && recordedPath ? withWorkingPath(launch, recordedPath) : launch;
    return this.resolved;
  }

  launchIfPossible(): Launch | undefined {
    return unlessRefused(() => this.launch());
  }

  /** What to start now. The first start is the client's own; each later one takes the user's edits of the entry. */
  async nextLaunch(): Promise<Launch> {
    if (this.startedWith === undefined && !this.origin.start.run.fromProject) this.origin.serverStarting();
    else await this.origin.follow();
    this.reload();
    await this.findOwner();
    const { origin } = this;
    // A getter, since the redactor asks only once it has text to mask, and the search may take a large file.
    this.redactor.learnFrom({
      own: true,
      get env() {
        return origin.ownVariables();
      },
    });
    this.startedWith = this.fingerprint();
    return this.launch();
  }

  /** Whether another start would differ from the latest: in the entry, a stored secret or a `.env` file. */
  async hasChanged(asker: 'poll' | 'look' = 'poll'): Promise<boolean> {
    if (this.startedWith === undefined) return false;
    await (asker === 'poll' ? this.origin.watch() : this.origin.follow());
    this.reload();
    return this.fingerprint() !== this.startedWith;
  }

  private holder(): EntryHolder | undefined {
    const { folder, origin } = this;
    // Started outside its project, a relay sees none of that project's files. No other entry fits, so it is from there.
    const isFromFolder =
      this.hasSearched && folder !== undefined && !isInProjects([folder], origin.start.cwd, homedir());
    return (
      this.holderByEntry() ?? (isFromFolder ? { owner: folder, client: origin.start.run.client ?? null } : undefined)
    );
  }

  /** Undefined while it is not known which entry started this relay. */
  private holderByEntry(): EntryHolder | undefined {
    const { owner, client, start } = this.origin;
    if (this.standsFor) return this.standsFor;
    if (runsInventory(start.run)) return { owner: null, client: client ?? start.run.client ?? null };
    return client === undefined ? undefined : { owner, client };
  }

  private fingerprint(): string {
    const launch = this.launchIfPossible();
    return JSON.stringify([launch, launch?.transport === 'stdio' && dotenvFiles(launch).map(stampOf)]);
  }

  private fromDefinition(): Launch {
    const { run, env, cwd } = this.origin.start;
    const { url, transport, headerVariables } = run;
    const { entry, definition: ofInventory, problem } = this.settings;
    if (url === undefined && problem !== undefined && !ofInventory) throw new UserError(problem);
    const headers = Object.entries(headerVariables).map(([header, variable]) => [header, `\${env:${variable}}`]);
    // The inventory's headers are meant for its own address, and go to no other.
    const itsOwn = entry.url === url ? entry.headers : {};
    const definition =
      url === undefined
        ? ofInventory
        : parseDefinition({ url, transport, headers: { ...itsOwn, ...Object.fromEntries(headers) } });
    const onSecret = (secret: string): void => this.redactor.learn([secret]);
    return resolveLaunch(definition, { stateDir: this.stateDir, env, cwd, onSecret });
  }
}
