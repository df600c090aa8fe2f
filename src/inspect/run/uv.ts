import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../core/servers.ts';
import { projectName } from '../../packages/python.ts';
import type { PackageTarget } from '../../packages/spec.ts';
import { publicUvSettings } from './environment.ts';
import { chooseCommand, type Installed, type RunFolder, runStep, StepFailure } from './step.ts';

const NEEDS_BUILDING = /no-build|building (?:from source|source distributions)|no usable wheels/i;

function versionIn(log: string, tool: string | undefined): string | null {
  const added = [...log.matchAll(/^ \+ ([\w.-]+)==(\S+)/gm)];
  return added.find(([, name = '']) => projectName(name) === tool)?.[2] ?? null;
}

const entriesOf = (folder: string): string[] =>
  (existsSync(folder) ? readdirSync(folder) : []).filter((name) => !name.startsWith('.'));

/** Wheels install without running anything, so they get the user's settings. A build is the package's own code. */
export async function installWithUv(target: PackageTarget, runFolder: RunFolder): Promise<Installed> {
  const { folder, userEnv, allowed, progress } = runFolder;
  const [tools, bin] = [join(folder, 'tools'), join(folder, 'bin')];
  const args = ['tool', 'install', target.spec, '--color=never', '--no-compile-bytecode'];
  const install = (settings: Environment, ...options: string[]): Promise<string> =>
    runStep('uv', [...args, ...options], { ...settings, UV_TOOL_DIR: tools, UV_TOOL_BIN_DIR: bin }, runFolder);

  progress(`Downloading ${target.spec}`);
  const log = await install(userEnv, '--no-build').catch((error: unknown) => {
    if (!(error instanceof StepFailure && NEEDS_BUILDING.test(error.failure.stderr ?? ''))) throw error;
    progress(`Building ${target.spec} from source`);
    return install({ ...publicUvSettings(userEnv), ...allowed });
  });
  const [tool] = entriesOf(tools);
  const commands = new Map(entriesOf(bin).map((name) => [name.replace(/\.exe$/i, ''), join(bin, name)]));
  return {
    version: versionIn(log, tool),
    command: chooseCommand(commands, tool ?? target.name, target.program),
    args: [],
  };
}
