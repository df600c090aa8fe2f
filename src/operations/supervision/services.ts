import { setTimeout as sleep } from 'node:timers/promises';
import { loadSettingsInForce } from '../../config/load.ts';
import { servicesNeeded } from '../../config/own-options.ts';
import { redactorFor } from '../../config/secrets-redactor.ts';
import { startOrder } from '../../config/service-graph.ts';
import { configFile } from '../../config/settings.ts';
import type { FileProblem } from '../../core/client-entries.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import type { ServiceEntry, Settings } from '../../core/settings.ts';
import { unknownName } from '../../core/unknown-name.ts';
import type { Context } from '../../servers/context.ts';
import { endpointOf, fingerprintOf, probeOf } from '../../services/definition.ts';
import type { Demand } from '../../services/demand.ts';
import { ensureService } from '../../services/ensure.ts';
import { runProbe } from '../../services/probe.ts';
import { ServiceRecords } from '../../services/records.ts';
import { processesOf, stopProcesses } from '../../services/stop.ts';
import { wakeRelays } from './wake-relays.ts';

export interface ServiceReport {
  name: string;
  label: string;
  why: string | null;
  notes: string | null;
  requires: string[];
  /** The servers that need it, directly or through `requires`. */
  neededBy: string[];
  endpoint: string;
  /** `starting`: its processes run, but its probe fails. */
  state: 'up' | 'starting' | 'down';
  /** What the probe saw. */
  detail: string;
  /** The processes that a stop would reach. */
  pids: number[];
  /** What made us start it, or null where it is not running or someone else started it. */
  startedBy: string | null;
  /** When we last brought it up from cold. Null is never. */
  provenAt: string | null;
  /** Why the latest start failed, while it is still not up. */
  failure: string | null;
  logFile: string;
}

const DOWN_WAIT_MS = 3000;

function serversNeeding(name: string, { servers, services }: Settings): string[] {
  const needs = (needed: string): boolean => startOrder(needed, services).some(([member]) => member === name);
  return Object.entries(servers).flatMap(([server, entry]) => (servicesNeeded(entry).some(needs) ? [server] : []));
}

export function entryOf(name: string, { services }: Settings): ServiceEntry {
  const entry = Object.hasOwn(services, name) ? services[name] : undefined;
  if (!entry) throw unknownName('service', name, Object.keys(services));
  return entry;
}

async function report(context: Context, name: string, settings: Settings): Promise<ServiceReport> {
  const entry = entryOf(name, settings);
  const ledger = new ServiceRecords(context.stateDir, name);
  const { up, detail } = await runProbe(probeOf(name, entry, context), context.platform);
  const { own, all } = await processesOf(name, entry, context);
  const [run, proof, failure] = [ledger.read('run'), ledger.read('proof'), ledger.read('failure')];
  const failedLast = failure && !up && failure.at > Math.max(run?.at ?? 0, proof?.at ?? 0);
  return redactorFor(context, [entry.start]).data({
    name,
    label: entry.label ?? name,
    why: entry.why ?? null,
    notes: entry.notes ?? null,
    requires: entry.requires ?? [],
    neededBy: serversNeeding(name, settings),
    endpoint: endpointOf(entry),
    state: up ? 'up' : all.length > 0 ? 'starting' : 'down',
    detail,
    pids: all.map(({ pid }) => pid),
    startedBy: run && own.length > 0 ? run.cause : null,
    provenAt: proof?.fingerprint === fingerprintOf(entry) ? new Date(proof.at).toISOString() : null,
    failure: failedLast ? failure.reason : null,
    logFile: ledger.logFile,
  });
}

/** Every host service, probed now. It starts nothing. */
export async function listServices(context: Context): Promise<{ services: ServiceReport[]; problems: FileProblem[] }> {
  const { settings, problems } = loadSettingsInForce(context);
  const reports = Object.keys(settings.services).map((name) =>
    report(context, name, settings).catch((error) => {
      problems.push({ file: configFile(context.stateDir), message: `Service "${name}": ${messageOf(error)}` });
      return [];
    }),
  );
  return { services: (await Promise.all(reports)).flat(), problems };
}

export function describeProof({ provenAt }: ServiceReport): string {
  return provenAt === null ? 'never proven' : `proven ${provenAt.slice(0, 10)}`;
}

export function describeService(service: ServiceReport): string {
  const { name, state, endpoint, detail, failure } = service;
  const lastStart = failure === null ? '' : `; the last start failed: ${failure}`;
  return `${name}: ${state} (${endpoint}: ${detail}); cold start ${describeProof(service)}${lastStart}`;
}

/** Starts a service after those that it requires, and waits until its probe passes. */
export async function startService(context: Context, name: string, demand: Demand): Promise<ServiceReport> {
  const { settings } = loadSettingsInForce(context);
  entryOf(name, settings);
  await ensureService(demand, name, settings.services, context, context.progress);
  await wakeRelays(context, serversNeeding(name, settings));
  return report(context, name, settings);
}

function whyStillUp(name: string, { stop }: ServiceEntry, commandFailure: string | undefined): string {
  if (commandFailure !== undefined) return `Its stop command failed: ${commandFailure}`;
  if (stop?.command !== undefined) return 'Its stop command ran, but its probe still passes.';
  if (stop?.match !== undefined) return 'What answers its probe was not started by us and does not fit stop.match.';
  return `It is not a process that we started. Say how to stop it in services.${name}.stop ("match" or "command").`;
}

/** Stops one service. Those that it requires, and those that require it, are left as they are. */
export async function stopService(context: Context, name: string): Promise<ServiceReport & { stoppedPids: number[] }> {
  const { settings } = loadSettingsInForce(context);
  const entry = entryOf(name, settings);
  const { ended, left, commandFailure } = await stopProcesses(name, entry, context);
  if (left.length > 0) throw new UserError(`"${name}" has processes that could not be ended: ${left.join(', ')}.`);
  let after = await report(context, name, settings);
  // A stop command may return before the program has gone.
  const deadline = performance.now() + (entry.stop?.command !== undefined && !commandFailure ? DOWN_WAIT_MS : 0);
  while (after.state === 'up' && performance.now() < deadline) {
    await sleep(100);
    after = await report(context, name, settings);
  }
  if (after.state === 'up') throw new UserError(`"${name}" is still up. ${whyStillUp(name, entry, commandFailure)}`);
  if (commandFailure !== undefined) context.progress(`The stop command failed: ${commandFailure}`);
  return { ...after, stoppedPids: ended };
}
