import { clientIdOf } from '../../../plugins/client-names.ts';
import { resolveStateDir } from '../../config/paths.ts';
import { redactorFor } from '../../config/secrets-redactor.ts';
import { newRelayId } from '../../control/address.ts';
import { listenForControl } from '../../control/server.ts';
import { within } from '../../core/clock.ts';
import { messageOf } from '../../core/errors.ts';
import { parseRunArguments } from '../../core/run-arguments.ts';
import type { ServerIdentity } from '../../core/servers.ts';
import { EventWriter } from '../../store/writer.ts';
import { forgetOneArena } from '../../system/allocator.ts';
import { bundleFile, openBundle } from '../../system/bundles.ts';
import { nativePath } from '../../system/folders.ts';
import { signalled } from '../../system/signals.ts';
import { FileCache } from '../lazy/answer-cache.ts';
import { restoreRelay } from '../park/relay-state.ts';
import { limitsChanged, restart, stopWhenUnused } from '../routing/commands.ts';
import { Relay } from '../routing/relay.ts';
import { shutDown } from '../routing/shutdown.ts';
import { SideCalls } from '../routing/side-calls.ts';
import type { HostContext } from './context.ts';
import { controlHandlers, type RelayParts } from './control.ts';
import { LaunchSource } from './launch-source.ts';
import { Parking, type Resumed, takeResumed } from './parking.ts';
import { Sampler } from './sampler.ts';
import { serverSide } from './server-side.ts';
import { LiveLimits } from './settings.ts';
import { warnOnce } from './stderr.ts';
import { StdioClient } from './stdio.ts';
import { ConfiguredTools } from './tool-policy.ts';
import { Watching } from './watching.ts';
import type { Workload } from './workload.ts';

/** Opening the control socket takes as long as giving the cached answers, so those go first. */
const CACHED_ANSWERS_MS = 30;

interface Assembly extends RelayParts {
  client: StdioClient;
  cache: FileCache;
  limits: LiveLimits;
  parking: Parking;
  /** Resolves once the relay knows its project as well as it can for now. */
  findProject(): Promise<void> | undefined;
}

/** The client's folder may have been deleted, which many servers would not mind. */
function workingDirectory(): string {
  try {
    return process.cwd();
  } catch {
    // Only Linux can still name it. Any other folder would give an argument such as `.` a new meaning.
    return process.platform === 'linux' ? '/proc/self/cwd' : (process.env.PWD ?? '/deleted');
  }
}

function assemble(start: Omit<HostContext, 'id' | 'writer' | 'identity' | 'workload'>, resumed?: Resumed): Assembly {
  const { run, stateDir, project, target, redactor, warn } = start;
  const { name } = run;
  const id = resumed?.id ?? newRelayId();
  const clientId = (): string | null => run.client ?? clientIdOf(relay.session.clientName) ?? null;
  const identity = (): ServerIdentity => ({ name, client: clientId(), project });

  const parking = new Parking(resumed);
  const workload = openBundle<Workload>(bundleFile('workload'), resumed && parking.replaced('workload'));
  const isTraced = (): boolean => target.settings.entry.trace === true;
  const policy = target.settings.history;
  const writer = new EventWriter({ stateDir, relay: id, policy, identity, redactor, isTraced, warn });
  const context = { ...start, id, writer, identity, workload };
  const lazy = run.lazy ?? target.settings.entry.lazy;
  const watching = new Watching(context, () => relay);
  const sources = (): string | undefined => watching.current()?.fingerprint;
  const cache = new FileCache({
    stateDir,
    name,
    lazy,
    sources,
    declared: () => target.origin.ownVariables(),
    launch: () => target.launchIfPossible(),
    redactor,
    warn,
  });
  const changed = (): void => limitsChanged(relay);
  const mended = (): void => {
    if (relay.status.state === 'failed' && !tools.off) void restart(relay, false);
  };
  let following: (() => Promise<void>) | undefined;
  const findProject = (): Promise<void> | undefined => {
    if (run.fromProject || target.dependsOnFolder)
      following ??= workload().followProject({ relay, target, project, moved: () => limits.reread() });
    return following?.();
  };
  const adopted = (): void => {
    watching.current();
    void findProject();
    // Its idle stop may be new, and a timer from before does no harm. The request that led here is use, and goes first.
    setImmediate(stopWhenUnused, relay);
  };
  const limits = new LiveLimits({ ...start, changed, mended, adopted }, resumed?.limits);
  const tools = new ConfiguredTools(context, limits);
  const sampler = new Sampler(
    context,
    () => relay,
    () => relay.journal.facts.latencyMs,
  );
  const client = new StdioClient(redactor, (messages) => {
    parking.heard(messages);
    if (relay.requests.hasWork) sampler.occasion();
  });
  const sideCalls = new SideCalls(client);
  const idled = (): void => parking.schedule();
  const relay: Relay = new Relay({
    name,
    client: sideCalls,
    cache,
    tools,
    redactor,
    idled,
    ...serverSide(context, watching, resumed?.kept),
  });
  if (resumed) {
    restoreRelay(relay, resumed.relay);
    tools.isRemoved = resumed.isRemoved;
  }
  return { ...context, relay, tools, sideCalls, client, cache, limits, parking, sampler, findProject };
}

/** `mcp-manager run`: relays between our stdin and stdout and one server, until the client leaves. */
export async function runRelay(argv: readonly string[]): Promise<void> {
  const resumed = takeResumed();
  forgetOneArena(process.env);
  const run = parseRunArguments(argv);
  const stateDir = resolveStateDir(run.stateDir, process.env);
  const redactor = redactorFor({ stateDir, env: process.env });
  if (resumed) redactor.restore(resumed.secrets);
  const warn = warnOnce(redactor);
  // A side job that fails is no reason to end the connection.
  process.on('unhandledRejection', (error) => warn(`A fault of ours: ${messageOf(error)}`));
  const cwd = workingDirectory();
  const project = resumed?.project ?? nativePath(process.env.CLAUDE_PROJECT_DIR ?? cwd);
  const target = new LaunchSource(run, { stateDir, cwd, env: process.env }, redactor, resumed?.source);
  if (!resumed) target.assertDefined();
  await target.opened;
  const assembly = assemble({ run, stateDir, project, target, redactor, warn }, resumed);
  const { id, relay, writer, client, cache, tools, parking } = assembly;
  if (!resumed) await assembly.findProject();
  else void assembly.findProject();
  const { off } = tools;
  if (!resumed) relay.state.isOff = off !== undefined;
  if (!resumed && off) warn(off);

  const inputClosed = client.serve(relay);
  let isSignalled = false;
  const passOn = (signal: NodeJS.Signals): void => {
    isSignalled = true;
    relay.connection?.upstream.process?.signal(signal);
  };
  const leaving = Promise.race([inputClosed, signalled(passOn)]);
  const startsLazily = !resumed && cache.startsLazily && !target.origin.startup(run.client ?? null).required;
  if (resumed ? resumed.kept : !startsLazily && !off) relay.supervisor.dispatch({ type: 'demand' });
  stopWhenUnused(relay);
  assembly.sampler.occasion();
  if (startsLazily) await within(CACHED_ANSWERS_MS, leaving);
  const control = await listenForControl(stateDir, id, controlHandlers(assembly), resumed?.control).catch((error) => {
    warn(`Status and restart cannot reach this relay: ${messageOf(error)}`);
  });
  if (control) parking.allow({ ...assembly, argv, control });

  await leaving;
  await shutDown(relay, { inputClosed, isSignalled: () => isSignalled });
  control?.close();
  const finished = client.finish();
  writer.close();
  await finished;
  process.exit();
}
