import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Failure } from '../../core/diagnosis.ts';
import { withVariables } from '../../core/environment.ts';
import { UserError } from '../../core/errors.ts';
import type { Machine } from '../../core/machine.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import type { Launch } from '../../core/servers.ts';
import { commandLine } from '../../core/text.ts';
import { classify } from '../../diagnosis/classify.ts';
import { DEFAULT_TIMEOUT_MS, probeLaunch } from '../../mcp-client/probe/launch.ts';
import { nothingSeen } from '../../mcp-client/probe/observe.ts';
import { type ProbeReport, toProbed } from '../../mcp-client/probe/report.ts';
import type { PackageTarget } from '../../packages/spec.ts';
import { readNpmSettings, registryFor } from '../npm-settings.ts';
import { labelOf } from '../target.ts';
import { allowedEnvironment } from './environment.ts';
import { installFromNpm, packageIn } from './npm.ts';
import { type Installed, type RunFolder, StepFailure } from './step.ts';
import { inTemporaryFolder } from './temporary-folder.ts';
import { installWithUv } from './uv.ts';

interface InspectRunOptions {
  redactor: Redactor;
  /** Variables that the user chose to give the server. Install scripts do not get them. */
  env?: Record<string, string>;
  /** For the server to start and list its tools. The download is not counted. */
  timeoutMs?: number;
  signal?: AbortSignal;
  progress(message: string): void;
}

interface InspectRunResult {
  /** False where the package could not be installed. */
  started: boolean;
  version: string | null;
  report: ProbeReport;
}

/** What trying a target would do, and the doing of it. Nothing is fetched or run before `run`. */
export interface InspectRun {
  /** What the user is asked to agree to. */
  warning: string;
  run(options: InspectRunOptions): Promise<InspectRunResult>;
}

interface Installer {
  origin: string;
  install(runFolder: RunFolder): Promise<Installed>;
}

async function installerFor(machine: Machine, target: PackageTarget): Promise<Installer> {
  const local = target.local ? statSync(target.spec, { throwIfNoEntry: false }) : undefined;
  if (target.local && !local) throw new UserError(`There is no file or folder ${target.spec}.`);
  if (target.kind === 'uvx') {
    return {
      origin: local ? '' : " from uv's package index",
      install: (runFolder) => installWithUv(target, runFolder),
    };
  }
  if (local?.isDirectory()) return { origin: '', install: async () => packageIn(target.spec, target) };
  const settings = await readNpmSettings(machine);
  const origin = local ? '' : ` from ${registryFor(target.name, settings) ?? "npm's registry"}`;
  return { origin, install: (runFolder) => installFromNpm(target, runFolder, settings) };
}

async function probe(machine: Machine, name: string, launch: Launch, options: InspectRunOptions): Promise<ProbeReport> {
  const { redactor, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  return (await probeLaunch(machine, launch, { name, redactor, timeoutMs, signal, isTrial: true })).report;
}

function notInstalled(failure: Failure, { kind, name, spec }: PackageTarget, redactor: Redactor): InspectRunResult {
  const seen = { ...nothingSeen(), stderr: failure.stderr ?? '' };
  const diagnosis = classify({
    ...failure,
    command: kind === 'uvx' ? 'uvx' : 'npx',
    args: [spec],
    stderr: redactor.text(seen.stderr),
    stdout: redactor.text(failure.stdout ?? ''),
  });
  return { started: false, version: null, report: toProbed(seen, diagnosis, { name, redactor }).report };
}

function tryPackage(
  machine: Machine,
  target: PackageTarget,
  installer: Installer,
  options: InspectRunOptions,
): Promise<InspectRunResult> {
  const { progress, redactor, signal } = options;
  const { env: userEnv, platform } = machine;
  const allowed = allowedEnvironment(userEnv, platform);
  return inTemporaryFolder(userEnv, async (folder) => {
    try {
      const { version, command, args } = await installer.install({ folder, userEnv, allowed, progress, signal });
      const cwd = join(folder, 'work');
      mkdirSync(cwd, { recursive: true });
      progress(`Starting ${labelOf(target)}`);
      const env = withVariables(allowed, options.env ?? {});
      const launch: Launch = { transport: 'stdio', command, args: [...args, ...target.args], env, cwd };
      return { started: true, version, report: await probe(machine, target.name, launch, options) };
    } catch (error) {
      if (error instanceof StepFailure) return notInstalled(error.failure, target, redactor);
      throw error;
    }
  });
}

async function tryUrl(machine: Machine, target: PackageTarget, options: InspectRunOptions): Promise<InspectRunResult> {
  const report = await probe(machine, target.name, { transport: 'http', url: target.spec, headers: {} }, options);
  return { started: true, version: report.serverInfo?.version ?? null, report };
}

export async function planInspectRun(machine: Machine, target: PackageTarget): Promise<InspectRun> {
  if (target.kind === 'url') {
    // No code runs, but a model must not have an address of its choice contacted unasked.
    const warning = `This connects to ${target.spec} and asks for its tools.`;
    return { warning, run: (options) => tryUrl(machine, target, options) };
  }
  const installer = await installerFor(machine, target);
  const argv = [...(target.program === undefined ? [] : [target.program]), ...target.args];
  const warning =
    `This runs the code of ${labelOf(target)}${installer.origin}${argv.length > 0 ? `, with ${commandLine(argv)}` : ''}. ` +
    'It gets a throwaway folder and almost none of your environment, but it is not sandboxed: it can use your files and the network.';
  return { warning, run: (options) => tryPackage(machine, target, installer, options) };
}
