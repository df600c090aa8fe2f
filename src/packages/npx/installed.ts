import { realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { stringAt, valueAt } from '../../core/json.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { isFile, readJson, statOf } from '../../system/disk.ts';
import { findProgram } from '../../system/search-path.ts';
import { programOf } from '../program.ts';
import { readRunnerInstall, runnerInstallFile } from '../runner-install.ts';
import { readShim } from '../shim.ts';
import { behindCmd } from '../through-cmd.ts';
import { planLaunch } from './plan.ts';

export interface InstalledPackage {
  name: string;
  version: string;
  /** Tells two installs of one version apart, whose dependencies may differ. Unknown for a pinned uvx command. */
  installedAt?: number;
}

/** These run other code or pass on another server, so their version says nothing of the tools. */
const RUNNERS = new Set([
  ...['npm', 'npx', 'pnpm', 'yarn', 'corepack'],
  ...['node', 'bun', 'deno', 'tsx', 'ts-node', 'vite-node', 'jiti', 'nodemon'],
  ...['cross-env', 'dotenv-cli', 'env-cmd', '@dotenvx/dotenvx', 'envmcp', 'fastmcp', 'mcp'],
  ...['mcp-remote', 'mcp-proxy', 'supergateway', '@smithery/cli'],
]);

const IN_PACKAGE = /^(.*)\/(node_modules\/(?:@[^/]+\/)?[^/.][^/]*)\//;
/** pnpm copies a local or git dependency into its store, under a name that tells. */
const PNPM_UNPUBLISHED = /\/\.pnpm\/[^/]*\b(?:file|git|https?)\+/;
const PINNED_REQUIREMENT = /^([a-z\d][\w.-]*)(?:\[[\w,.-]+\])?(?:==|@)(\d[\w.!+]*)$/i;

/** The package that holds a file. A linked package's real path lies outside `node_modules`. */
export function publishedOwner(file: string | undefined): InstalledPackage | undefined {
  const real = file && isFile(file) ? realpathSync.native(file).replaceAll('\\', '/') : '';
  const [, root, location] = IN_PACKAGE.exec(real) ?? [];
  if (root === undefined || !location || PNPM_UNPUBLISHED.test(real)) return undefined;
  const manifestFile = join(root, location, 'package.json');
  const manifest = readJson(manifestFile);
  const [name, version] = [stringAt(manifest, 'name'), stringAt(manifest, 'version')];
  const source = stringAt(readJson(join(root, 'node_modules/.package-lock.json')), 'packages', location, 'resolved');
  if (!name || !version || valueAt(manifest, 'private') || (source && !/^https?:/.test(source))) return undefined;
  return { name, version, installedAt: statOf(manifestFile)?.ctimeMs };
}

const ownerOfBin = (file: string | undefined): InstalledPackage | undefined =>
  publishedOwner(file && (readShim(file)?.script ?? file));

/** Given a folder, Node runs the `main` of its package.json. */
const ownerOfScript = (path: string): InstalledPackage | undefined =>
  publishedOwner(isFile(path) ? path : join(path, 'package.json'));

function pinnedByUvx(args: readonly string[]): InstalledPackage | undefined {
  const [first = '', second = '', third = ''] = args;
  const requirement = first === '--from' && !third.startsWith('-') ? second : first;
  const [, name, version] = PINNED_REQUIREMENT.exec(requirement) ?? [];
  return name && version ? { name, version } : undefined;
}

function packageAndArguments(given: StdioLaunch, stateDir: string): [InstalledPackage | undefined, readonly string[]] {
  const plan = planLaunch(given, stateDir);
  if (plan.kind === 'own-install') return [ownerOfBin(plan.bin.file), plan.invocation.request.args];
  if (plan.kind !== 'unchanged') {
    const { copy, invocation } = plan;
    const { spec, args } = invocation.request;
    const isKnown = copy && plan.kind === 'ready';
    return [isKnown ? { name: spec.name, version: copy.version, installedAt: copy.installedAt } : undefined, args];
  }
  const launch = behindCmd(given);
  const program = programOf(launch.command);
  const [script = '', ...scriptArgs] = launch.args;
  const pinned = program === 'uvx' && pinnedByUvx(launch.args);
  if (pinned) return [pinned, launch.args];
  const seen = readRunnerInstall(given, stateDir);
  if (seen) {
    const { name, packageVersion: version, installedAt, argumentsAt } = seen;
    return [{ name, version, installedAt }, given.args.slice(argumentsAt)];
  }
  // The runner's own package says nothing of what it fetches.
  if (runnerInstallFile(given, stateDir)) return [undefined, []];
  if (program === 'node') return [ownerOfScript(resolve(launch.cwd, script)), scriptArgs];
  return [ownerOfBin(findProgram(launch.command, launch)), launch.args];
}

/**
 * The published package whose version settles what this launch serves, where that can be told without running anything.
 * One that is due for its trip through npx is unknown until that is over, as it may come back in another version.
 */
export function installedPackage(launch: StdioLaunch, stateDir: string): InstalledPackage | null {
  // A file among the arguments may change the tools unseen.
  const namesFile = (arg: string): boolean => isFile(resolve(launch.cwd, arg.replace(/^--[\w-]+=/, '')));
  try {
    const [found, args] = packageAndArguments(launch, stateDir);
    return found && !RUNNERS.has(found.name) && !args.some(namesFile) ? found : null;
  } catch {
    // A file that cannot be read identifies nothing.
    return null;
  }
}
