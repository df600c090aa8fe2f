// An upgrade reaches neither the launcher nor the relays that already run.
import { groupBy } from '../../core/group-by.ts';
import { oneLine } from '../../core/text.ts';
import { isOlder, versionAt } from '../../launcher/age.ts';
import { launchersRuntime } from '../../launcher/launcher.ts';
import { runtimeNamedIn, runtimeTextOf } from '../../launcher/runtime.ts';
import { installRoot } from '../../system/bundles.ts';
import type { Context } from '../context.ts';
import type { Running } from './running.ts';

/** What the launcher starts, in words, where that is older than this install. */
export function outdatedLauncher(context: Context): string | undefined {
  const runtime = launchersRuntime(context);
  if (!runtime || !isOlder(runtime, installRoot())) return undefined;
  const version = versionAt(runtime);
  return version === versionAt(installRoot()) ? `an earlier build of ${version}` : `version ${version}`;
}

/** A sentence for each client that has relays or a manager of an older runtime than the launcher's. */
export function reconnectsForRuntime(context: Context, { known, processes, found }: Running): string[] {
  const current = launchersRuntime(context);
  if (!current) return [];
  const relays = known.servers.flatMap((server) => server.relays);
  const windows = [...found.ofWindow.keys()];
  const ours = processes.all.flatMap((process) => {
    const runtime = runtimeNamedIn(context.stateDir, runtimeTextOf(process, processes.details));
    if (!runtime || runtime === current) return [];
    const relay = relays.find(({ relayPid }) => relayPid === process.pid);
    const window = windows.find((it) => it.process === processes.behindWrappers(process.parent));
    const client = window?.client ?? known.clients.find(({ id }) => id === relay?.client);
    return client && (relay || window) ? { runtime, client: client.name, name: relay?.name ?? 'mcp-manager' } : [];
  });
  const old = [...groupBy(ours, ({ runtime }) => runtime)].flatMap(([runtime, all]) =>
    isOlder(runtime, current) ? all : [],
  );
  return [...groupBy(old, ({ client }) => client)].map(([client, all]) => {
    const names = oneLine([...new Set(all.map(({ name }) => name))].sort().join(', '));
    return `${client} runs an older mcp-manager until it is restarted, or reconnects ${names}.`;
  });
}
