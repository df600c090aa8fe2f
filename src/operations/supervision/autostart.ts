import { findResident, stopResident } from '../../autostart/resident.ts';
import type { StartEntry } from '../../autostart/start-entry.ts';
import { startEntry } from '../../autostart/systems.ts';
import { waitUntil } from '../../autostart/wait.ts';
import { loadSettingsInForce, prepareStateDir } from '../../config/load.ts';
import { redactorFor } from '../../config/secrets-redactor.ts';
import { UserError } from '../../core/errors.ts';
import { redactedDiff } from '../../files/diff.ts';
import { installLauncher, isLauncherInstalled } from '../../launcher/launcher.ts';
import { installRuntime } from '../../launcher/runtime.ts';
import type { Context } from '../../servers/context.ts';
import { installRoot } from '../../system/bundles.ts';
import { withOwnLock } from '../../system/locks.ts';
import { processReader } from '../../system/processes/reader.ts';

export interface AutostartState {
  /** It starts at the next login. */
  on: boolean;
  location: string;
  /** `edited` differs from what this version writes, and `foreign` was not written by us. */
  entry: 'none' | 'ours' | 'edited' | 'foreign';
  /** Of the process that it started, while that runs. */
  pid: number | null;
  port: number;
  /** That process holds the port. */
  serving: boolean;
  /** What keeps an entry of ours from working. */
  problem: string | null;
}

export interface AutostartChange extends AutostartState {
  written: boolean;
  /** Of the entry. It is empty where only the system's switch or the process changes. */
  diff: string;
  /** Where a replaced or removed entry is kept, if it held anything of the user's. */
  backup: string | null;
}

export interface AutostartRequest {
  write: boolean;
  /** Replaces an entry that the user wrote or edited. */
  force?: boolean;
}

const DASHBOARD_OFF = 'The dashboard and the gateway are off, as dashboardPort is 0. Set a port in the config.';

/** A project's own port does not count at login. */
const portOf = (context: Context): number =>
  loadSettingsInForce({ ...context, cwd: context.stateDir }).settings.dashboardPort;

function kindOf({ read, wanted, mark }: StartEntry): AutostartState['entry'] {
  const text = read();
  if (text === undefined) return 'none';
  if (text === wanted) return 'ours';
  return text.includes(mark) ? 'edited' : 'foreign';
}

const isOurs = (kind: AutostartState['entry']): boolean => kind === 'ours' || kind === 'edited';

async function obstacleTo(context: Context, entry: StartEntry): Promise<string | undefined> {
  return (await entry.obstacle()) ?? (portOf(context) === 0 ? DASHBOARD_OFF : undefined);
}

export async function autostartState(context: Context): Promise<AutostartState> {
  const entry = startEntry(context);
  const [kind, port] = [kindOf(entry), portOf(context)];
  const pid = (await findResident(context.stateDir))?.pid ?? null;
  const launcherProblem = isLauncherInstalled(context) ? null : 'The launcher that it starts is gone.';
  return {
    on: isOurs(kind) && (await entry.isEnabled()),
    location: entry.location,
    entry: kind,
    pid,
    port,
    serving: pid !== null && (await processReader(process.platform).listenerOn(port)) === pid,
    problem: isOurs(kind) ? ((await obstacleTo(context, entry)) ?? launcherProblem) : null,
  };
}

async function bringUp(context: Context, entry: StartEntry, isRewritten: boolean): Promise<void> {
  const { stateDir } = context;
  await entry.enable();
  const running = await findResident(stateDir);
  // A needless restart would end the gateway's sessions.
  if (!isRewritten && running?.root === installRuntime(stateDir, installRoot())) return;
  await entry.stop();
  await stopResident(stateDir);
  await entry.start();
  if (await waitUntil(async () => (await findResident(stateDir)) !== undefined)) return;
  const hint = entry.logHint ? ` See: ${entry.logHint}` : '';
  throw new UserError(`${entry.location} is in place, but what it starts did not come up.${hint}`);
}

/** Has the dashboard and the gateway start at login, and starts them now. Repeated, it moves them to this version. */
export async function turnAutostartOn(context: Context, { write, force }: AutostartRequest): Promise<AutostartChange> {
  const entry = startEntry(context);
  const obstacle = await obstacleTo(context, entry);
  if (obstacle) throw new UserError(obstacle);
  const [before, kind] = [entry.read(), kindOf(entry)];
  if (kind === 'foreign' && !force) {
    throw new UserError(`${entry.location} was not written by mcp-manager. --force replaces it, with a backup.`);
  }
  const after = kind === 'edited' && !force ? before : entry.wanted;
  const diff = redactedDiff(entry.location, before, after, redactorFor(context));
  if (!write) return { ...(await autostartState(context)), written: false, diff, backup: null };

  prepareStateDir(context.stateDir);
  return withOwnLock(context.stateDir, async () => {
    await installLauncher(context);
    const backup = after === before ? null : await entry.write(after);
    await bringUp(context, entry, after !== before);
    return { ...(await autostartState(context)), written: true, diff, backup };
  });
}

/** Removes our entry and stops its process. An entry that is not ours stays. */
export async function turnAutostartOff(context: Context, { write }: AutostartRequest): Promise<AutostartChange> {
  const entry = startEntry(context);
  const kind = kindOf(entry);
  const diff = isOurs(kind) ? redactedDiff(entry.location, entry.read(), undefined, redactorFor(context)) : '';
  const state = await autostartState(context);
  if (!write || (!diff && state.pid === null)) return { ...state, written: write, diff, backup: null };

  return withOwnLock(context.stateDir, async () => {
    let backup: string | null = null;
    if (isOurs(kind)) {
      await entry.stop();
      await entry.disable();
      backup = await entry.write(undefined);
    }
    await stopResident(context.stateDir);
    return { ...(await autostartState(context)), written: true, diff, backup: kind === 'edited' ? backup : null };
  });
}
