import { spawn } from 'node:child_process';
import { parse } from 'node:path';
import { createInterface } from 'node:readline';
import { startOrder } from '../config/service-graph.ts';
import { messageOf, UserError } from '../core/errors.ts';
import type { ServiceEntry } from '../core/settings.ts';
import { quoteUntrusted } from '../core/text.ts';
import { bundleFile } from '../system/bundles.ts';
import { isRunning } from '../system/processes/is-running.ts';
import { fingerprintOf, launchOf, probeOf, type ServiceHost } from './definition.ts';
import type { Demand } from './demand.ts';
import type { KeeperJob, KeeperResult } from './keeper/job.ts';
import { runProbe, type ServiceProbe } from './probe.ts';

type OnProgress = (message: string) => void;

const DEFAULT_TIMEOUT_MS = 60_000;
const PROGRESS_EVERY_MS = 1000;
const QUOTED_LINES = 15;
const QUOTED_CHARACTERS = 3000;

/** Listing all processes is too slow for every call, so one that was found lately need only be alive. */
const SEEN_HOLDS_MS = 2000;
const lastSeen = new Map<string, { pid: number; at: number }>();

async function isUp(probe: ServiceProbe): Promise<boolean> {
  const text = probe.kind === 'process' ? probe.filter.text : '';
  const seen = lastSeen.get(text);
  if (seen && performance.now() - seen.at < SEEN_HOLDS_MS && isRunning(seen.pid)) return true;
  const { up, pid } = await runProbe(probe, process.platform);
  if (pid !== undefined) lastSeen.set(text, { pid, at: performance.now() });
  return up;
}

function askKeeper(job: KeeperJob): Promise<KeeperResult> {
  const script = bundleFile('service-keeper');
  const keeper = spawn(process.execPath, [script], {
    stdio: ['pipe', 'pipe', 'ignore'],
    cwd: parse(script).root,
    windowsHide: true,
  });
  keeper.stdin.on('error', () => {}).end(JSON.stringify(job));
  return new Promise<KeeperResult>((resolve) => {
    keeper.on('error', (error) => resolve({ failure: messageOf(error) }));
    createInterface({ input: keeper.stdout })
      .once('line', (line) => resolve(JSON.parse(line)))
      .once('close', () => resolve({ failure: `${script} ended before the service was up` }));
  }).finally(() => keeper.stdout.destroy());
}

function explain(name: string, { failure, output = '' }: KeeperResult): UserError {
  const tail = output.trimEnd().slice(-QUOTED_CHARACTERS).split('\n').slice(-QUOTED_LINES).join('\n');
  const quoted = tail ? `\n${quoteUntrusted('The end of its log', tail)}` : '';
  return new UserError(`The host service "${name}" did not start: ${failure?.replace(/\.$/, '')}.${quoted}`);
}

async function ensureOne(
  { cause }: Demand,
  [name, entry]: [string, ServiceEntry],
  host: ServiceHost,
  onProgress: OnProgress,
): Promise<void> {
  const askedAt = Date.now();
  const probe = probeOf(name, entry, host);
  if (await isUp(probe)) return;

  const { stateDir } = host;
  const launch = launchOf(entry.start, host);
  const timeoutMs = entry.startTimeoutMs ?? DEFAULT_TIMEOUT_MS;
  const job = { home: stateDir, name, launch, probe, timeoutMs, cause, askedAt, fingerprint: fingerprintOf(entry) };
  const title = entry.label ?? name;
  onProgress(`Starting ${title}`);
  const waited = (): number => Math.round((Date.now() - askedAt) / 1000);
  const ticker = setInterval(() => onProgress(`Waiting for ${title} (${waited()} s)`), PROGRESS_EVERY_MS);
  const result = await askKeeper(job).finally(() => clearInterval(ticker));
  if (result.failure !== undefined) throw explain(name, result);
}

/** Calls that overlap share one probe and one start. */
const underway = new Map<string, { done: Promise<void>; listeners: Set<OnProgress> }>();

/** Resolves when the service and all that it requires are up, starting those that are not. */
export async function ensureService(
  demand: Demand,
  name: string,
  services: Readonly<Record<string, ServiceEntry>>,
  host: ServiceHost,
  onProgress: OnProgress,
): Promise<void> {
  const key = `${host.stateDir}\0${name}`;
  let work = underway.get(key);
  if (!work) {
    const listeners = new Set<OnProgress>();
    const tellAll: OnProgress = (message) => {
      for (const listener of listeners) listener(message);
    };
    const inOrder = async (): Promise<void> => {
      for (const service of startOrder(name, services)) await ensureOne(demand, service, host, tellAll);
    };
    work = { done: inOrder().finally(() => underway.delete(key)), listeners };
    underway.set(key, work);
  }
  work.listeners.add(onProgress);
  return work.done;
}
