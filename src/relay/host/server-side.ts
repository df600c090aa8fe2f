import { isDeepStrictEqual } from 'node:util';
import { systemClock } from '../../core/clock.ts';
import { LaunchError } from '../../core/launch-error.ts';
import type { Launch } from '../../core/servers.ts';
import type { Connect } from '../../protocol/upstream.ts';
import { demandOf } from '../../services/demand.ts';
import type { KeptConnection } from '../../share/connector.ts';
import { commandOrUrl } from '../lazy/cache-key.ts';
import type { RelayOptions } from '../ports.ts';
import type { HostContext } from './context.ts';
import { dueRestart } from './due-restart.ts';
import { locationOf } from './location.ts';
import { notifying } from './notify.ts';
import { readRelaySettings } from './settings.ts';
import type { Sharing } from './sharing.ts';
import { FATAL_CHECKS, storedMethods } from './stored-methods.ts';
import type { Watching } from './watching.ts';

type ServerSide = Omit<RelayOptions, 'name' | 'client' | 'cache' | 'tools' | 'redactor'>;

/** Joins a relay to the real world's processes, network, clock and services. */
export function serverSide(context: HostContext, watching: Watching, kept?: KeptConnection): ServerSide {
  const { run, stateDir, target, redactor, writer, identity, workload } = context;
  const { name } = run;
  const { env } = process;
  const onSecret = (secret: string, shortLived?: boolean): void =>
    shortLived ? redactor.learnRecent(secret) : redactor.learn([secret]);
  // Kept from one session to the next, as it learns which headers the server's tools need.
  let remote: { launch: Launch; connect: Connect } | undefined;
  let joiner: Sharing | undefined;
  const sharing = (): Sharing => {
    joiner ??= new (workload().Sharing)(context, kept);
    return joiner;
  };
  const awaitService: RelayOptions['prepare'] = (request, report) => {
    const { needsService } = target.settings.entry;
    if (needsService === undefined) return undefined;
    const demand = demandOf(request);
    if (!demand) return undefined;
    // A start command that has just failed is often being corrected.
    const { services } = readRelaySettings(stateDir, name);
    return workload().ensureService(demand, needsService, services, { stateDir, env }, report);
  };
  return {
    clock: systemClock,
    random: Math.random,
    recorder: notifying(
      writer,
      name,
      () => target.settings.notifications,
      (text) => workload().showNotification(text),
    ),

    async connect(listener) {
      const resumed = kept && sharing().resume(listener);
      if (resumed) return resumed;
      dueRestart.attempt = undefined;
      const launch = await workload().withKeychainValues(
        await target.nextLaunch(),
        { stateDir, env },
        redactor,
        LaunchError,
      );
      watching.current()?.starting();
      workload().useDirectStdio();
      const { share } = target.settings.entry;
      const shared = share && launch.transport === 'stdio' && (await sharing().connect(launch, share, listener));
      if (shared) return shared;
      if (launch.transport === 'stdio') return workload().connectStdio(launch, context)(listener);
      if (!remote || !isDeepStrictEqual(remote.launch, launch)) {
        const { connectRemote } = await import('../../transports/remote.ts');
        remote = { launch, connect: connectRemote(launch, { name, stateDir, env, onSecret }) };
      }
      return remote.connect(listener);
    },

    replacing(isByHand) {
      if (joiner || target.settings.entry.share) sharing().replaceNext(isByHand);
    },

    policy() {
      const { restart, health, entry } = target.settings;
      return { restart, health, stopDetached: entry.stopDetached === true };
    },
    location: () => locationOf(target.launchIfPossible()),
    startup: () => target.origin.startup(identity().client),
    hasChanged: () => target.hasChanged(),
    fatalChecks: storedMethods(stateDir, FATAL_CHECKS, () => commandOrUrl(target.launchIfPossible())),

    diagnose(symptom, phase) {
      if (symptom.hostLost) return sharing().diagnose(symptom.hostLost);
      const { diagnose } = workload().loadDiagnosis();
      return diagnose({ run, stateDir, target, client: identity().client }, symptom, phase);
    },

    prepare(request, report) {
      // Calls that follow each other without a pause must not put a restart off for ever.
      const restarting = dueRestart.attempt
        ? Promise.resolve().then(dueRestart.attempt)
        : watching.current()?.beforeCall(request);
      return restarting ? restarting.then(() => awaitService(request, report)) : awaitService(request, report);
    },
  };
}
