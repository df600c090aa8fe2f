import { rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { attempt } from '../../core/attempt.ts';
import { shortHash } from '../../core/hash.ts';
import { withoutSecrets } from '../../core/redaction/redactor.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { directLaunch } from '../../packages/npx/direct.ts';
import { cachedCopy } from '../../packages/npx/locate.ts';
import { type CachePlan, planLaunch } from '../../packages/npx/plan.ts';
import { isUv, type PackageLaunch, withOptions, withVersion } from '../../versions/command.ts';
import type { Install, KeptInstall } from '../../versions/kept.ts';
import { linkInstall } from '../../versions/link-install.ts';
import { presentEnvironment, type UvEnvironment, uvEnvironment } from '../../versions/uv-environment.ts';
import { mayAutoRun } from '../npx/auto-run.ts';
import { refresh } from '../npx/refresh.ts';
import { forgetRunnerInstalls } from './fetch-latest.ts';

const CONSTRAINTS = 'constraints.txt';

/** What npx or uv has installed for an unpinned command, and how to start an earlier install. */
export interface Installer {
  /** Where the package comes from. */
  source: unknown;
  /** The next ordinary start may overwrite the install that is there. */
  mayOverwrite: boolean;
  /** What an ordinary start has just run. */
  present(): Promise<Install | undefined>;
  /** Installs the latest release, and starts no server. */
  latest(signal: AbortSignal, stderr: (text: string) => void): Promise<Install | undefined>;
  launchOf(kept: KeptInstall): Promise<StdioLaunch | undefined>;
  /** The cache no longer tells which version runs, and the next start is to look for a release. */
  distrust(): void;
}

function npxInstaller(plan: CachePlan, stateDir: string): Installer {
  const { invocation, folder, freshnessFile } = plan;
  const present = async (): Promise<Install | undefined> => {
    const copy = attempt(() => cachedCopy(invocation, folder));
    if (!copy) return undefined;
    const save = async (target: string): Promise<void> => {
      await linkInstall(folder, target);
      if (cachedCopy(invocation, folder)?.installedAt !== copy.installedAt) throw new Error('npx has changed it.');
    };
    return { id: shortHash([copy.version, copy.installedAt]), release: copy.version, save };
  };
  const planNow = (): CachePlan | undefined => {
    const now = planLaunch(invocation.launch, stateDir);
    return 'copy' in now ? now : undefined;
  };
  const distrust = (): void => {
    if (planNow()?.freshness !== 'outdated') attempt(() => rmSync(freshnessFile));
  };
  return {
    source: basename(freshnessFile),
    mayOverwrite: plan.kind !== 'ready' && plan.copy !== undefined,
    present,
    async latest(signal, stderr) {
      distrust();
      const due = planNow();
      if (due) await refresh(due, { stateDir, signal, stderr });
      return present();
    },
    async launchOf(kept) {
      const copy = attempt(() => cachedCopy(invocation, kept.folder));
      return copy && directLaunch(invocation, copy.bin);
    },
    distrust,
  };
}

/** uv keeps an environment for each set of versions, and builds it again from that list, so the list is all that we keep. */
function uvInstaller(subject: PackageLaunch): Installer {
  const { launch, called, stateDir } = subject;
  const installOf = (environment: UvEnvironment | undefined): Install | undefined => {
    if (!environment) return undefined;
    const { version, requirements } = environment;
    const save = async (folder: string): Promise<void> =>
      writeFileSync(join(folder, CONSTRAINTS), `${requirements.join('\n')}\n`, { mode: 0o600 });
    return { id: shortHash(requirements), release: version, environment, save };
  };
  const distrust = (): void => forgetRunnerInstalls(stateDir, called);
  return {
    source: withoutSecrets(launch.args.slice(0, called.commandAt + 1)),
    mayOverwrite: false,
    present: async () => installOf(await presentEnvironment(subject)),
    async latest(signal) {
      distrust();
      return installOf(await uvEnvironment(subject, 'online', signal));
    },
    async launchOf({ release, folder }) {
      // uv parts this option's value at spaces, which a file's URL has none of.
      const constraints = ['--constraints', pathToFileURL(join(folder, CONSTRAINTS)).href];
      return { ...launch, args: withOptions(called, withVersion(called, launch.args, release), constraints) };
    },
    distrust,
  };
}

/** Undefined where only the runner itself knows what it would run. */
export function installerOf(subject: PackageLaunch): Installer | undefined {
  const { launch, called, stateDir } = subject;
  if (isUv(called)) return uvInstaller(subject);
  const plan = planLaunch(launch, stateDir);
  return 'copy' in plan && !mayAutoRun(launch) ? npxInstaller(plan, stateDir) : undefined;
}
