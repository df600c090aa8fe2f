import { openSync } from 'node:fs';
import { configFile } from '../../config/settings.ts';
import type { ControlSocket, InheritedControl } from '../../control/server.ts';
import { MAX_TIMER_MS } from '../../core/clock.ts';
import type { LearntSecrets } from '../../core/redaction/redactor.ts';
import type { Message } from '../../protocol/message.ts';
import type { KeptConnection } from '../../share/connector.ts';
import { bundleFile, isSameFile, openBundle } from '../../system/bundles.ts';
import { statOf } from '../../system/disk.ts';
import { type HeldBundles, takeHandover } from '../park/handover.ts';
import { afterInput, parksAt, type Quiet } from '../park/quiet.ts';
import { isAtRest, type SavedRelay, saveRelay } from '../park/relay-state.ts';
import type { RelayParts } from './control.ts';
import type { SavedLaunchSource } from './launch-source.ts';
import type { LiveLimits, SavedLimits } from './settings.ts';
import type { StdioClient } from './stdio.ts';

/** The relays of one window fall quiet together, and parking takes each a moment of work. */
const MAX_JITTER = 0.25;
/** The waiter would not notice a second change to a file within the same second. */
const FILE_SETTLES_MS = 1100;

export interface ParkableRelay extends RelayParts {
  /** What follows `run`. */
  argv: readonly string[];
  client: StdioClient;
  limits: LiveLimits;
  control: ControlSocket;
}

/** What a relay hands to the one that follows it in its process. That runs the same code, so this has no version. */
interface Saved {
  id: string;
  project: string;
  quiet: Quiet;
  controlFile: string;
  relay: SavedRelay;
  source: SavedLaunchSource;
  limits: SavedLimits;
  secrets: LearntSecrets;
  isRemoved: boolean;
  shared: Omit<KeptConnection, 'descriptor'> | undefined;
}

export interface Resumed extends Saved {
  bundles: HeldBundles;
  control: InheritedControl;
  /** Its socket to the host of a shared server. */
  kept: KeptConnection | undefined;
}

/** Undefined for a relay that its client has just started. */
export function takeResumed(): Resumed | undefined {
  const handover = takeHandover<Saved>(process.env);
  if (!handover) return undefined;
  const { saved, bundles, control } = handover;
  // The waiter passes its inputs on before the askers.
  const kept = saved.shared && { ...saved.shared, descriptor: control.askers.shift() ?? -1 };
  return { ...saved, bundles, kept, control: { ...control, file: saved.controlFile } };
}

const nextTurn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** Decides when a relay without a process of its own parks: its process becomes a small waiter, until it is needed again. */
export class Parking {
  /** Undefined on Windows, which cannot replace a process. */
  private readonly bundles: HeldBundles | undefined;
  private quiet: Quiet;
  private parts: ParkableRelay | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(resumed: Resumed | undefined) {
    const hold = (name: keyof HeldBundles): number => openSync(bundleFile(name), 'r');
    if (process.platform !== 'win32')
      this.bundles = resumed?.bundles ?? { relay: hold('relay'), workload: hold('workload') };
    this.quiet = resumed?.quiet ?? { heardAt: Date.now(), pingOverdueAt: 0 };
  }

  /** One of the bundles that this relay began with, where an upgrade has taken that from its path. */
  replaced(name: keyof HeldBundles): number | undefined {
    const held = this.bundles?.[name];
    return held === undefined || isSameFile(bundleFile(name), held) ? undefined : held;
  }

  allow(parts: ParkableRelay): void {
    if (this.bundles && !process.stdin.isTTY) this.parts = parts;
    this.schedule();
  }

  heard([first]: readonly Message[]): void {
    this.quiet = afterInput(this.quiet, first?.method === 'ping' || first?.method === 'server/discover', Date.now());
  }

  schedule(delayMs = this.parkAfterMs): void {
    clearTimeout(this.timer);
    if (this.parkAfterMs === 0) return;
    const jitterMs = this.parkAfterMs * MAX_JITTER * Math.random();
    // Parking only saves memory, so a relay that fails at it stays as it is.
    const attempt = (): Promise<void> => this.parkIfQuiet().catch(() => {});
    this.timer = setTimeout(attempt, Math.min(delayMs + jitterMs, MAX_TIMER_MS)).unref();
  }

  private get parkAfterMs(): number {
    return this.parts?.target.settings.health.parkAfterMs ?? 0;
  }

  private async parkIfQuiet(): Promise<void> {
    const { parts, bundles } = this;
    const { upstream } = parts?.relay.connection ?? {};
    const shared = upstream?.shared;
    // A parked relay could not leave its host when the time for an idle stop comes.
    const mayStayJoined = shared && parts?.target.settings.health.idleStopMs === 0;
    if (!parts || !bundles || parts.relay.status.state !== (mayStayJoined ? 'connected' : 'idle')) return;
    // A server that keeps sending is like a client that keeps pinging.
    if (shared && shared.unpromptedAt > this.quiet.heardAt)
      this.quiet = afterInput(this.quiet, true, shared.unpromptedAt);
    const { quiet } = this;
    const { id, project, stateDir, argv, relay, target, tools, limits, writer, client, control } = parts;
    const leftMs = parksAt(quiet, this.parkAfterMs) - Date.now();
    if (leftMs > 0) return this.schedule(leftMs);
    // Another version's waiter may expect other orders, and no waiter can watch a server's source.
    if (this.replaced('relay') || this.replaced('workload') || (target.settings.entry.watch && !tools.off)) return;
    const become = openBundle<typeof import('../park/waiter.ts')>(bundleFile('park'))().prepareWaiter();
    if (!become) return;

    await relay.supervisor.settled;
    const { deciding } = target.origin;
    const files = [configFile(stateDir), ...deciding].map((file) => ({ file, stats: statOf(file) }));
    // A shared server's output goes on while the relay is parked.
    const replies = await control.replies(shared ? ['entry', 'status'] : ['entry', 'output', 'status']);
    // Input and signals that came meanwhile go first. From then on, nothing may yield.
    await nextTurn().then(nextTurn);
    const listener = control.idleDescriptor();
    const isSettled = files.every(({ stats }) => Math.abs(Date.now() - (stats?.ctimeMs ?? 0)) > FILE_SETTLES_MS);
    const isSame = this.quiet === quiet && relay.connection?.upstream === upstream;
    const isQuiet = isSame && isAtRest(relay) && client.isDrained && isSettled;
    if (!isQuiet || listener === undefined || !writer.release() || this.parkAfterMs === 0) return this.schedule();
    const saved: Saved = {
      id,
      project,
      quiet,
      controlFile: control.file,
      relay: saveRelay(relay),
      source: target.save(),
      limits: limits.save(),
      secrets: parts.redactor.save(),
      isRemoved: tools.isRemoved,
      shared: shared && { host: shared.host, pid: upstream.pid, isUsed: shared.isUsed },
    };
    const polls = saved.limits.isWatched || deciding.length > 0;
    const inputs = [shared?.idleDescriptor() ?? []].flat();
    become({ saved, argv, bundles, control: { file: control.file, listener }, inputs, replies, files, polls });
  }
}
