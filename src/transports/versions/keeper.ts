import { connectProcess } from '../../../supervisor/process/connect.ts';
import type { Cause, Diagnosis, Symptom } from '../../core/diagnosis.ts';
import { shortHash } from '../../core/hash.ts';
import { type Redactor, withoutSecrets } from '../../core/redaction/redactor.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { oneLine, printable } from '../../core/text.ts';
import { factsOf } from '../../diagnosis/launch-facts.ts';
import type { Connect } from '../../protocol/upstream.ts';
import { isUv, type PackageCommand, type PackageLaunch, packageCommandOf } from '../../versions/command.ts';
import { PackageSets } from '../../versions/held.ts';
import { type Install, type KeptInstall, KeptInstalls } from '../../versions/kept.ts';
import { describeFailed, type FailedRelease, VersionLog } from '../../versions/record.ts';
import { presentEnvironment } from '../../versions/uv-environment.ts';
import { DeferredUpstream } from '../npx/deferred.ts';
import { connectPackaged } from '../npx/packaged.ts';
import { type Installer, installerOf } from './installer.ts';
import { watchStart } from './watch-start.ts';

/** These pass by themselves, so an old version that starts a moment later proves nothing. */
const OF_THE_MOMENT: readonly Cause[] = ['resource-in-use', 'unreachable', 'docker-unavailable'];
/** An old install that fails so has gone bad, and says nothing of the entry. */
const OF_THE_INSTALL: readonly Cause[] = [
  'missing-dependency',
  'runtime-version',
  'package-cache-corrupt',
  'package-not-found',
];
const MIN_SILENCE_MS = 8000;
const SILENCE_FACTOR = 3;
/** For an install that we keep without having seen it start. */
const UNKNOWN_START_MS = 7000;

export interface KeeperOptions {
  name: string;
  stateDir: string;
  redactor: Redactor;
  /** An earlier version has taken a release's place, or has given it up. */
  report(message: string): void;
}

/** One start of an unpinned command. */
interface Start {
  launch: StdioLaunch;
  called: PackageCommand;
  /** Stands for its arguments and the names of its variables. */
  key: string;
  installer: Installer;
  kept: KeptInstalls;
  log: VersionLog;
}

/** A release that has failed, and the install that is to show whose fault that is. */
interface Suspicion {
  spec: string;
  install: Pick<Install, 'id' | 'release'> | undefined;
  symptom: Symptom;
  diagnosis: Diagnosis;
  wasGreeted: boolean;
  earlier: KeptInstall;
}

/** What one start leaves for the next. It is plain data, and may pass between processes. */
interface Doubts {
  suspicion?: Suspicion;
  /** The install that has failed once, which may have been chance. */
  failedOnce?: string;
  /** Stands for a failure that the earlier install has as well. */
  excused?: string;
}

const failureOf = ({ launch }: Start, install: Suspicion['install'], { cause }: Diagnosis): string =>
  shortHash([install?.id, launch, cause]);

const ignore = (): void => {};

/** What has served with these very arguments. With others, only a release that has never served at all is in doubt. */
function earlierThan(install: Install | undefined, { kept, key }: Start): KeptInstall | undefined {
  const all = kept.list();
  const own = all.find(({ id }) => id === install?.id);
  if (own?.launches.includes(key)) return undefined;
  const others = all.filter((one) => one !== own);
  return others.find(({ launches }) => launches.includes(key)) ?? (own?.launches.length ? undefined : others[0]);
}

/**
 * Starts one server, and keeps the last install of its package that served. A release is blamed only where it fails and
 * that install then starts, with the same arguments and variables.
 */
export class ReleaseKeeper {
  constructor(
    private readonly options: KeeperOptions,
    readonly doubts: Doubts = {},
  ) {}

  /** After an end whose symptom says `startsAnother`, the next connection is that other start. */
  connect(launch: StdioLaunch): Connect {
    const { name, stateDir } = this.options;
    const { suspicion } = this.doubts;
    this.doubts.suspicion = undefined;
    const called = packageCommandOf(launch);
    if (!called) return connectPackaged(launch, stateDir);
    const log = new VersionLog(stateDir, name, called);
    const { pinned } = called;
    if (pinned) {
      const served = (): void => {
        log.note([pinned]);
        if (isUv(called)) this.notePackages({ launch, called, stateDir }).catch(ignore);
      };
      return watchStart(connectPackaged(launch, stateDir), { served });
    }
    const installer = installerOf({ launch, called, stateDir });
    if (!installer) return connectPackaged(launch, stateDir);

    const key = shortHash([withoutSecrets([...launch.args]), Object.keys(launch.env).sort()]);
    const kept = new KeptInstalls(stateDir, [name, installer.source]);
    const start = { launch, called, key, installer, kept, log };
    if (suspicion?.spec === called.spec) return this.deferred(() => this.testEarlier(start, suspicion));
    const { failed } = log;
    if (failed?.launches.includes(key))
      return this.deferred((signal, stderr) => this.afterFailed(start, failed, signal, stderr));
    if (!installer.mayOverwrite) return this.latest(start);
    return this.deferred(async () => {
      await this.keepBeforeUpdate(start).catch(ignore);
      return this.latest(start);
    });
  }

  private async notePackages(subject: PackageLaunch): Promise<void> {
    const environment = await presentEnvironment(subject);
    if (environment) new PackageSets(subject, this.options.name).served(environment);
  }

  private deferred(prepare: (signal: AbortSignal, stderr: (text: string) => void) => Promise<Connect>): Connect {
    return async (listener) => {
      const stderr = (text: string): void => void (text && listener.stderr(Buffer.from(text)));
      return new DeferredUpstream((signal) => prepare(signal, stderr), listener);
    };
  }

  /** It ran before we kept any, or its relay left before the copy was done. */
  private async keepBeforeUpdate({ installer, kept, log }: Start): Promise<void> {
    const install = await installer.present();
    const all = kept.list();
    if (!install || all.some(({ id }) => id === install.id) || log.failed?.install === install.id) return;
    if (all.length === 0 || log.read().ran[0] === install.release) await kept.keep(install, [], UNKNOWN_START_MS);
  }

  private latest(start: Start): Connect {
    const [last] = start.kept.list();
    return watchStart(connectPackaged(start.launch, this.options.stateDir), {
      served: (startMs) => void this.served(start, startMs).catch(ignore),
      ...(last && {
        failed: (symptom, wasGreeted) => this.latestFailed(start, symptom, wasGreeted),
        silenceMs: Math.max(MIN_SILENCE_MS, SILENCE_FACTOR * last.startMs),
      }),
    });
  }

  private async served({ installer, kept, log, key, launch, called }: Start, startMs: number): Promise<void> {
    const install = await installer.present();
    if (!install) return;
    const hadFailed = log.failed !== null;
    log.note([install.release], hadFailed ? null : undefined);
    const { name, stateDir } = this.options;
    if (install.environment) new PackageSets({ launch, called, stateDir }, name).served(install.environment);
    if (hadFailed) this.options.report(`Version ${install.release} of ${called.name} starts, and runs from now on.`);
    await kept.keep(install, [key], startMs);
  }

  private async diagnose({ launch }: Start, symptom: Symptom): Promise<Diagnosis> {
    // A shared server's host has no other use for the rules.
    const { classify } = await import('../../diagnosis/classify.ts');
    const { stateDir, redactor } = this.options;
    const facts = factsOf(launch, { stateDir, platform: process.platform });
    return redactor.data(classify({ ...facts, ...redactor.data(symptom), phase: 'startup' }));
  }

  private async latestFailed(start: Start, symptom: Symptom, wasGreeted: boolean): Promise<Symptom | undefined> {
    const install = await start.installer.present();
    const earlier = earlierThan(install, start);
    if (!earlier) return undefined;
    const diagnosis = await this.diagnose(start, symptom);
    const { doubts } = this;
    if (OF_THE_MOMENT.includes(diagnosis.cause) || doubts.excused === failureOf(start, install, diagnosis))
      return undefined;
    const id = install?.id ?? '';
    const isCertain = diagnosis.permanent || symptom.hang === true || id === doubts.failedOnce;
    doubts.failedOnce = id;
    if (isCertain) doubts.suspicion = { spec: start.called.spec, install, symptom, diagnosis, earlier, wasGreeted };
    return { ...symptom, startsAnother: true };
  }

  /** The earlier install has to get further than the release did. */
  private async testEarlier(start: Start, suspicion: Suspicion): Promise<Connect> {
    const { earlier, wasGreeted } = suspicion;
    const failure = failureOf(start, suspicion.install, suspicion.diagnosis);
    const connect = await this.connectKept(start, earlier);
    if (!connect) {
      this.doubts.excused = failure;
      return this.latest(start);
    }
    let isSettled = false;
    const blame = (): void => {
      if (!isSettled) this.blame(start, suspicion);
      isSettled = true;
    };
    return watchStart(connect, {
      greeted: wasGreeted ? undefined : blame,
      served(startMs) {
        blame();
        start.kept.served(earlier, [start.key], startMs).catch(ignore);
      },
      failed: async (symptom) => {
        isSettled = true;
        const { cause } = await this.diagnose(start, symptom);
        const hasGoneBad = OF_THE_INSTALL.includes(cause);
        if (hasGoneBad || cause === suspicion.diagnosis.cause) this.doubts.excused = failure;
        return hasGoneBad ? suspicion.symptom : undefined;
      },
    });
  }

  private blame({ called, key, log }: Start, { install, diagnosis, earlier }: Suspicion): void {
    const before = log.failed;
    const others = before && before.install === (install?.id ?? null) ? before.launches : [];
    const failed: FailedRelease = {
      spec: called.spec,
      release: install?.release ?? null,
      install: install?.id ?? null,
      runs: earlier.release,
      kept: earlier.id,
      reason: oneLine(printable(diagnosis.summary)),
      time: new Date().toISOString(),
      launches: [...new Set([key, ...others])],
    };
    log.note([earlier.release], failed);
    this.options.report(describeFailed(called.name, failed));
  }

  /** Each start looks for the next release, as the plain runner would, and spares the client the one that failed. */
  private async afterFailed(
    start: Start,
    failed: FailedRelease,
    signal: AbortSignal,
    stderr: (text: string) => void,
  ): Promise<Connect> {
    const install = await start.installer.latest(signal, stderr);
    const earlier = start.kept.list().find(({ id }) => id === failed.kept);
    const isSame = (install?.id ?? null) === failed.install;
    const connect = earlier && isSame && (await this.connectKept(start, earlier));
    if (!connect) return this.latest(start);
    return watchStart(connect, {
      served: (startMs) => void start.kept.served(earlier, [start.key], startMs).catch(ignore),
      // Whatever has changed may have mended the release as well.
      failed: async (symptom) => {
        start.log.note([], { ...failed, launches: failed.launches.filter((key) => key !== start.key) });
        return start.log.failed?.launches.includes(start.key) ? undefined : { ...symptom, startsAnother: true };
      },
    });
  }

  private async connectKept({ installer, kept }: Start, earlier: KeptInstall): Promise<Connect | undefined> {
    const launch = await installer.launchOf(earlier);
    if (!launch) return undefined;
    kept.hold(earlier);
    installer.distrust();
    return connectProcess(launch);
  }
}
