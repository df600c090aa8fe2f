import { homedir } from 'node:os';
import { isAbsolute, join, sep } from 'node:path';
import { resolvePathRule } from '../../../plugins/places.ts';
import type { ConfiguredServer, StartupTerms } from '../../core/client-entries.ts';
import type { ClientTerms } from '../../core/diagnosis.ts';
import { messageOf } from '../../core/errors.ts';
import type { Machine } from '../../core/machine.ts';
import type { Environment } from '../../core/servers.ts';
import { bundleFile } from '../../system/bundles.ts';
import { ancestors, stampOf } from '../../system/disk.ts';
import { canonical } from '../../system/folders.ts';
import { existingPaths } from '../../system/glob.ts';
import { environmentOf } from '../../system/processes/proc.ts';
import { type ClientSummary, loadSummaries } from './clients.ts';
import { FileSnapshot } from './snapshot.ts';
import type { LookupRequest, LookupResult, RelayStart, StartedRelay } from './types.ts';

/** Some clients write their file all the time, and a failed server should not keep a core busy reading it. */
const REST_FACTOR = 10;
/** By then the client's servers have started, and the machine has time. */
const PARSE_AFTER_MS = 5000;

/** Clients that pass on few variables keep back even those that say where their files are. */
function parentEnvironment(env: Environment): Environment | undefined {
  const parent = environmentOf(process.ppid);
  // A parent with another home is not the client whose files we read.
  return parent?.HOME === env.HOME ? parent : undefined;
}

/** `projects` end in a separator. A relay without `--client` tries some 200 paths, and joining each would cost it memory. */
function filesOf({ paths }: ClientSummary, machine: Machine, projects: readonly string[]): string[] {
  const files: string[] = [];
  for (const rule of paths) {
    const path = resolvePathRule(rule, machine);
    if (path === undefined) continue;
    for (const project of isAbsolute(path) ? [''] : projects) files.push(...existingPaths(project + path));
  }
  return files;
}

function inWorker(workerData: LookupRequest): Promise<LookupResult> {
  const { Worker } = process.getBuiltinModule('node:worker_threads');
  return new Promise((resolve, reject) => {
    new Worker(bundleFile('entry-lookup'), { workerData, execArgv: [], stdout: true, stderr: true })
      .once('message', resolve)
      .once('error', reject)
      .once('exit', () => reject(new Error('The reading was cut short.')));
  });
}

/** What has been found out since the launch. */
export interface SavedOrigin {
  start: RelayStart;
  found: ConfiguredServer | undefined;
  notFollowed: string | undefined;
  withheld: string | undefined;
  deciding: string[];
  files: string[];
  stamps: string;
}

/**
 * The client entry that this relay was started from. The client's files are kept as they are at launch, since an edit
 * would make the entry unrecognisable, and are parsed only when somebody needs to know.
 */
export class Origin {
  /** How the client would start the relay, as of the last `follow` that could tell. */
  start: RelayStart;
  /** For an override: why the project's entry may not run, and the files that decide it. */
  withheld: string | undefined;
  deciding: string[] = [];
  /** Why that may be behind the client's file. */
  private notFollowed: string | undefined;
  private readonly relay: StartedRelay;
  private clients = new Map<string, ClientSummary>();
  private startupFields: string[] = [];
  private files: string[] = [];
  private stamps = '';
  private restUntil = 0;
  private snapshot: FileSnapshot | undefined;
  private found: ConfiguredServer | undefined;
  private lookups: Promise<void> = Promise.resolve();

  constructor(stateDir: string, start: RelayStart, saved?: SavedOrigin) {
    const parentEnv = parentEnvironment(start.env);
    const cwd = canonical(start.env.CLAUDE_PROJECT_DIR ?? start.cwd);
    const machine = {
      stateDir,
      userHome: homedir(),
      cwd,
      env: { ...start.env, ...parentEnv },
      platform: process.platform,
    };
    this.start = start;
    this.relay = { machine, start, parentEnv };
    Object.assign(this, saved);
    try {
      this.clients = loadSummaries(stateDir);
      if (saved) return;
      const possible = [...this.clients.values()].filter(({ id }) => (start.run.client ?? id) === id);
      const projects = ancestors(cwd).map((folder) => join(folder, sep));
      const files = possible.map((client) => filesOf(client, machine, projects));
      this.startupFields = possible.flatMap(({ startupFields }, index) => (files[index]?.length ? startupFields : []));
      this.files = [...new Set(files.flat())];
      this.stamps = this.currentStamps();
      if (this.files.length > 0) this.snapshot = new FileSnapshot(this.files);
    } catch (error) {
      this.notFollowed = `The client's files could not be read: ${messageOf(error)}`;
    }
  }

  /** The entry as it was at launch. Undefined where there is none, or any doubt. */
  async entry(): Promise<ConfiguredServer | undefined> {
    await this.inTurn(() => this.snapshot !== undefined);
    return this.found;
  }

  /** The project whose own entry it is. Null for the user's, and until `entry` has resolved. */
  get owner(): string | null {
    return this.found?.project ?? null;
  }

  /** The client whose entry it is. Undefined where `entry` is, and until that has resolved. */
  get client(): string | undefined {
    return this.found?.client;
  }

  /** Complete once `entry` has resolved, as the files' contents are left out. */
  save(): SavedOrigin {
    const { start, found, notFollowed, withheld, deciding, files, stamps } = this;
    return { start, found, notFollowed, withheld, deciding, files, stamps };
  }

  /** Brings `start` up to date. Files that have not been written to are not read. */
  follow(): Promise<void> {
    return this.inTurn(() => this.currentStamps() !== this.stamps);
  }

  /** Reads the entry again, for a restart by hand. Resolves to the reason, where edits to it do not apply. */
  async reread(): Promise<string | undefined> {
    await this.inTurn(() => true);
    return this.notFollowed;
  }

  /** `follow` for a caller that polls. */
  watch(): Promise<void> {
    return this.inTurn(() => performance.now() >= this.restUntil && this.currentStamps() !== this.stamps);
  }

  /** An entry whose server runs is likely to be edited, perhaps in place. A large copy is kept only until it is parsed. */
  serverStarting(): void {
    if (this.snapshot?.copyLargeFiles()) setTimeout(() => void this.entry(), PARSE_AFTER_MS).unref();
  }

  /** Resolves when `startup` has the entry's own say. Most files have no field for that, and are not parsed. */
  async readStartup(): Promise<void> {
    if (this.start.run.fromProject) await this.inTurn(() => !this.found && !this.withheld);
    else if (this.snapshot?.keysAmong(this.startupFields).length) await this.entry();
  }

  startup(clientId: string | null): StartupTerms {
    const client = this.clients.get(clientId ?? '');
    const fromVariable = Number(this.relay.machine.env[client?.startupLimitVariable ?? '']);
    return {
      limitMs: this.found?.startupLimitMs ?? (fromVariable > 0 ? fromVariable : client?.startupLimitMs),
      required: this.found?.required ?? false,
    };
  }

  termsOf(clientId: string | null): ClientTerms | undefined {
    return this.clients.get(clientId ?? '')?.terms;
  }

  disclaimsServers(clientId: string): boolean {
    return this.clients.get(clientId)?.disclaimsServers === true;
  }

  /** The variables that the entry may have set, as against those that the client passed on. */
  ownVariables(): Environment {
    const { env } = this.start;
    const { env: atLaunch } = this.relay.start;
    const names = Object.keys(env);
    const written = this.snapshot?.keysAmong(names) ?? Object.keys(this.found?.env ?? {});
    const own = names.filter((name) => written.includes(name) || env[name] !== atLaunch[name]);
    return Object.fromEntries(own.map((name) => [name, env[name]]));
  }

  private currentStamps(): string {
    return this.files.map(stampOf).join();
  }

  private inTurn(isNeeded: () => boolean): Promise<void> {
    this.lookups = this.lookups.then(() => (isNeeded() ? this.lookUp() : undefined));
    return this.lookups;
  }

  private async lookUp(): Promise<void> {
    const { snapshot, found, relay } = this;
    const began = performance.now();
    this.stamps = this.currentStamps();
    try {
      const unseen = relay.start.run.fromProject ? { files: new Map() } : snapshot && { files: snapshot.contents() };
      const known = found ? { origin: found } : unseen;
      if (!known) return;
      const { origin, start, notFollowed, withheld, deciding = [] } = await inWorker({ ...relay, known });
      this.restUntil = began + (performance.now() - began) * REST_FACTOR;
      snapshot?.release();
      this.snapshot = undefined;
      this.found = origin;
      this.start = start ?? this.start;
      this.notFollowed = notFollowed;
      this.withheld = withheld;
      this.deciding = deciding;
      this.files = [...new Set([...this.files, ...(origin ? [origin.file] : []), ...deciding])];
    } catch (error) {
      this.notFollowed = `The client's files could not be read: ${messageOf(error)}`;
      if (relay.start.run.fromProject) this.withheld = this.notFollowed;
    }
  }
}
