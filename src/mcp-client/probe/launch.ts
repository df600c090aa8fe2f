import { connectProcess } from '../../../supervisor/process/connect.ts';
import type { Diagnosis, Failure, Symptom } from '../../core/diagnosis.ts';
import type { Machine } from '../../core/machine.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import type { Launch } from '../../core/servers.ts';
import { classify } from '../../diagnosis/classify.ts';
import { factsOf } from '../../diagnosis/launch-facts.ts';
import { permanentDiagnosis, quoted } from '../../diagnosis/verdict.ts';
import type { Connect } from '../../protocol/upstream.ts';
import { endingOnOutage, hasCachedCopy, type Outage } from '../../transports/npx/outage.ts';
import { diagnoseOutage, outageSummary } from '../../transports/npx/outage-diagnosis.ts';
import { connectPackaged } from '../../transports/npx/packaged.ts';
import { ReleaseKeeper } from '../../transports/versions/keeper.ts';
import { type Observation, Observer, type ProbeFailure } from './observe.ts';
import { type Probed, type ProbeSubject, toProbed } from './report.ts';

export const DEFAULT_TIMEOUT_MS = 30_000;
/** Killing npx halfway through an install leaves its cache broken. */
const INSTALL_WAIT_MS = 300_000;

export interface ProbeOptions extends ProbeSubject {
  /** A limit that is given is kept. The default one stretches for a server that is still being downloaded. */
  timeoutMs?: number;
  /** A relay would start it, and so leave npx out where it can. */
  supervised?: boolean;
  /** How long its client waits for it to start. */
  startupLimitMs?: number;
  /** The user is only trying this code, so what it lets go ends with it too. */
  isTrial?: boolean;
  signal?: AbortSignal;
  progress?(message: string): void;
}

function diagnose({ phase, symptom, badAnswer }: ProbeFailure, facts: Failure, redactor: Redactor): Diagnosis {
  const verdict = classify({ ...facts, ...redactor.data(symptom), phase: badAnswer === undefined ? phase : 'startup' });
  if (badAnswer === undefined || !['unknown', 'healthy', 'crash'].includes(verdict.cause)) return verdict;
  const said = redactor.text(badAnswer);
  const fix = "Check the server's settings against this message. If they are right, upgrade it or tell its authors.";
  const summary = `The server's answer is of no use: ${quoted(said)}.`;
  return permanentDiagnosis('protocol-error', summary, fix, [said]);
}

async function connectFor(
  { stateDir, env }: Machine,
  launch: Launch,
  options: ProbeOptions,
  report: (remark: string) => void,
): Promise<Connect> {
  const { name, redactor, supervised, isTrial } = options;
  if (launch.transport === 'stdio') {
    if (!supervised) return connectProcess(launch, isTrial ? 'all' : 'tree');
    // A version that is only being tried has not served.
    if (isTrial) return connectPackaged(launch, stateDir);
    const keeper = new ReleaseKeeper({ name, stateDir, redactor, report });
    return (listener) => keeper.connect(launch)(listener);
  }
  const { connectRemote } = await import('../../transports/remote.ts');
  const onSecret = (secret: string, shortLived?: boolean): void =>
    shortLived ? redactor.learnRecent(secret) : redactor.learn([secret]);
  return connectRemote(launch, { name, stateDir, env, onSecret });
}

/** Starts or connects to a server, and reports on it. The caller answers for being allowed to. */
export async function probeLaunch(machine: Machine, launch: Launch, options: ProbeOptions): Promise<Probed> {
  const { name, redactor, timeoutMs, supervised, startupLimitMs, signal, progress } = options;
  signal?.throwIfAborted();
  redactor.learnFrom(launch);
  const facts = factsOf(launch, machine);
  const { stateDir, platform } = machine;
  const remarks: string[] = [];
  let connect = await connectFor(machine, launch, options, (remark) => remarks.push(remark));
  const outages: Outage[] = [];
  // A relay does not wait for the registry where it has a copy to start.
  if (launch.transport === 'stdio' && !(supervised && hasCachedCopy(launch, stateDir)))
    connect = endingOnOutage(connect, launch, stateDir, (outage) => outages.push(outage));
  const extraMs = (silence: Symptom): number => {
    if (timeoutMs !== undefined || signal?.aborted) return 0;
    if (classify({ ...facts, ...silence, phase: 'startup' }).cause !== 'slow-start') return 0;
    progress?.(`${name} seems to be downloading; waiting for that to finish`);
    return INSTALL_WAIT_MS;
  };
  const observe = (): Promise<Observation> =>
    new Observer(timeoutMs ?? DEFAULT_TIMEOUT_MS, extraMs, signal).run(connect, platform);
  let seen = await observe();
  while (seen.failure?.symptom.startsAnother && !signal?.aborted) seen = await observe();
  seen.warnings.push(...remarks);
  signal?.throwIfAborted();
  const [outage] = outages;
  if (!outage?.cached) {
    const failure: ProbeFailure | null = outage ? { phase: 'startup', symptom: outage.symptom } : seen.failure;
    return toProbed(seen, failure && diagnose(failure, facts, redactor), options);
  }
  if (outage.waitMs >= (startupLimitMs ?? DEFAULT_TIMEOUT_MS))
    return toProbed(seen, diagnoseOutage(outage, name, startupLimitMs), options);
  const probed = await probeLaunch(machine, outage.cached, options);
  probed.report.warnings.push(outageSummary(outage));
  return probed;
}
