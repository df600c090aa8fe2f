import maxSatisfying from 'semver/ranges/max-satisfying.js';
import { UserError } from '../core/errors.ts';
import { tryParseJson } from '../core/json.ts';
import { ancestors, statOf } from '../system/disk.ts';
import { askInstaller, optionsAmong } from './ask.ts';
import type { PackageLaunch } from './command.ts';

// npm and uv are asked themselves, as only they know a command's registry and its login.

const NPM_OPTIONS = /^--(?:registry|userconfig|cache|@.+:registry)$/;
const UV_OPTIONS = new RegExp(
  `^(?:-[ifpc]|--(?:${[
    '(?:default-|extra-)?index(?:-url|-strategy)?|find-links|keyring-provider|allow-insecure-host',
    'python|prerelease|exclude-newer|constraints?|overrides?|config-file|cache-dir',
  ].join('|')}))$`,
);
const UV_SWITCHES = /^--(?:no-index|no-config|native-tls|system-certs|offline)$/;

/** `wanted` is a tag, a range or a version. */
export async function newestOnNpm({ launch, called }: PackageLaunch, wanted: string): Promise<string> {
  const own = optionsAmong(launch.args.slice(0, called.commandAt), NPM_OPTIONS);
  const quiet = ['--no-update-notifier', '--logs-max=0', '--fetch-retries=0', '--loglevel=http'];
  const args = ['view', ...own, ...quiet, '--json', '--', `${called.name}@${wanted}`, 'version'];
  const versions = [tryParseJson(await askInstaller(launch, 'npm', args))]
    .flat()
    .filter((it) => typeof it === 'string');
  const newest = maxSatisfying(versions, '*', { includePrerelease: true });
  if (!newest) throw new UserError(`${called.name} has no version ${wanted}.`);
  return newest;
}

/**
 * `limit` follows the name in a requirement, such as `>=1.2`. uv keeps an index's listing for some minutes: `refreshes`
 * renews that, so that a start finds what we found, and otherwise it is left as it is.
 */
export async function newestOnIndex(source: PackageLaunch, limit: string, refreshes: boolean): Promise<string> {
  const { launch, called, stateDir } = source;
  const own = optionsAmong(launch.args.slice(0, called.commandAt), UV_OPTIONS, UV_SWITCHES);
  const cache = own.includes('--offline') ? [] : refreshes ? ['--refresh-package', called.name] : ['--no-cache'];
  // uvx reads no project's settings, so the project is a folder that has none. Ours may not be made yet.
  const project = ancestors(stateDir).find(statOf) ?? stateDir;
  const plain = ['--project', project, '--no-deps', '--no-header', '--no-annotate', '--quiet', '--color=never'];
  const listed = await askInstaller(launch, 'uv', ['pip', 'compile', '-', ...plain, ...cache, ...own], {
    input: called.name + limit,
  });
  const [, version] = /^[\w.-]+==(\S+)/m.exec(listed) ?? [];
  if (!version) throw new UserError(`uv found no version of ${called.name}.`);
  return version;
}
