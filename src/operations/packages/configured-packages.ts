import { targetOfCommand } from '../../packages/runners.ts';
import type { PackageTarget } from '../../packages/spec.ts';
import type { KnownServer } from '../../servers/load.ts';

export interface ConfiguredPackage {
  target: PackageTarget;
  /** The names of the servers that run it. */
  usedBy: string[];
}

/** The published packages that the user's servers run through npx, uvx and their like. */
export function configuredPackages(servers: readonly KnownServer[]): ConfiguredPackage[] {
  const found = new Map<string, ConfiguredPackage>();
  for (const { name, configured, entry } of servers) {
    const { command, args = [] } = configured ?? entry ?? {};
    const target = command ? targetOfCommand([command, ...args], 'lenient') : undefined;
    if (!target) continue;
    const key = `${target.kind} ${target.spec}`;
    found.set(key, { target, usedBy: [...new Set([...(found.get(key)?.usedBy ?? []), name])] });
  }
  return [...found.values()];
}
