import maxSatisfying from 'semver/ranges/max-satisfying.js';
import { isObject, type JsonObject, stringAt, valueAt } from '../../core/json.ts';
import { binsOf } from '../../packages/manifest.ts';
import type { PackageTarget } from '../../packages/spec.ts';
import { type RegistrySettings, registryFor } from '../npm-settings.ts';
import { addressOf, type JsonClient } from './json-client.ts';
import { LookupFailure, type Metadata } from './metadata.ts';

const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall'];

const keysOf = (value: unknown): string[] => (isObject(value) ? Object.keys(value) : []);

/** Chosen here, so that the registry learns only the name. Like npm, it prefers `latest` where that fits. */
function versionFor(wanted: string, listing: JsonObject): string | undefined {
  const latest = stringAt(listing, 'dist-tags', 'latest');
  return (
    stringAt(listing, 'dist-tags', wanted || 'latest') ??
    maxSatisfying(latest ? [latest] : [], wanted) ??
    maxSatisfying(keysOf(listing.versions), wanted) ??
    undefined
  );
}

export async function lookUpNpm(
  http: JsonClient,
  settings: RegistrySettings,
  { name, spec }: PackageTarget,
): Promise<Metadata> {
  const registry = registryFor(name, settings);
  if (registry === undefined) {
    throw new LookupFailure('refused', `npm keeps its registry's address secret. Use "npm view ${name}".`);
  }
  const url = addressOf(registry, name.replace('/', '%2f'), "npm's registry");
  const listing = await http.get(url, `package ${name}`);
  const wanted = spec.slice(name.length + 1);
  const version = versionFor(wanted, listing) ?? '';
  const manifest = valueAt(listing, 'versions', version);
  if (!isObject(manifest)) throw new LookupFailure('not-found', `${name} has no version ${wanted || 'published'}.`);
  const commands = [...binsOf({ ...manifest, name }).keys()];
  return {
    source: 'npm',
    name,
    version,
    description: stringAt(manifest, 'description') ?? stringAt(listing, 'description'),
    license: stringAt(manifest, 'license'),
    repository: stringAt(manifest, 'repository', 'url') ?? stringAt(manifest, 'repository'),
    updated: stringAt(listing, 'time', version),
    deprecated: stringAt(manifest, 'deprecated') || undefined,
    commands,
    installScripts: INSTALL_SCRIPTS.filter((script) => stringAt(manifest, 'scripts', script)),
    dependencies: keysOf(manifest.dependencies).length,
    node: stringAt(manifest, 'engines', 'node'),
    mcpName: stringAt(manifest, 'mcpName'),
    targets: commands.length > 0 ? [`${name}@${version}`] : [],
  };
}
