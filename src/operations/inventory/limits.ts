import { isDeepStrictEqual } from 'node:util';
import { toolListsFor } from '../../catalog/tool-lists.ts';
import type { LimitField } from '../../config/limits.ts';
import { withOptIn } from '../../config/opt-in.ts';
import { ownCommand } from '../../config/own-command.ts';
import { ownOptionSets } from '../../config/own-options.ts';
import { hasFolderLimits, projectsOf } from '../../config/projects.ts';
import { readConfigState } from '../../config/state.ts';
import { isSwitchedOff } from '../../config/switched-off.ts';
import { askRelay, liveRelays } from '../../control/client.ts';
import { UserError } from '../../core/errors.ts';
import { valueAt } from '../../core/json.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { liftedLimits } from '../../inventory/lifted-limits.ts';
import type { Context } from '../../servers/context.ts';
import type { Plan, Verb } from '../../sync/engine/plan.ts';
import type { SyncRequest } from '../sync/request.ts';

// No limit lifts unasked: what a change would lift, and getting the user's yes for it.

const BROKEN = '  lifts: whatever the config says where it is broken';

/** A line for each limit that the change lifts. Values are shown as JSON, so that none can pass for part of the question. */
export function describeLifts(context: Context, before: InventoryEntry, after: InventoryEntry): string[] {
  const { stateDir, userHome } = context;
  // What is at fault may be a misspelt limit, which mending would drop.
  if (readConfigState(stateDir).problem !== undefined) return [BROKEN];
  const shown = (value: unknown): string => JSON.stringify(value) ?? 'not set';
  const line = (field: LimitField): string =>
    `  lifts ${field}: from ${shown(before[field])} to ${shown(after[field])}`;
  // Choosing a server for an opt-in folder drops nothing from its entry.
  const inForce = liftedLimits(withOptIn(context, before), withOptIn(context, after), userHome);
  return [...new Set([...liftedLimits(before, after, userHome), ...inForce])].map(line);
}

/** Throws unless nothing is lifted, or the user agrees. `argv` is the command by which they can do it themselves. */
export async function confirmLifts(context: Context, deed: string, lifts: string[], argv: string[]): Promise<void> {
  if (lifts.length === 0) return;
  const answer = await context.confirm([`${deed}? That lifts limits that you set.`, ...lifts].join('\n'));
  if (answer === 'no') throw new UserError('The user declined, so nothing was changed.');
  if (answer === 'yes') return;
  const reason = 'Nothing was changed: this lifts limits that the user set, which only they can approve.';
  throw new UserError([reason, ...lifts, `Ask them to run: ${ownCommand(...argv)}`].join('\n'));
}

/** The limits that stop holding when a client's entry loses its relay, or comes back after it was taken out. */
function limitsLost(entry: InventoryEntry, client: string | null, verb: Verb): string[] {
  const comesBack = verb === 'restore';
  const lost = {
    tools: [entry.tools, ...Object.values(entry.ownToolsIn ?? {})].some(
      (tools) => toolListsFor({ tools }, client).length > 0,
    ),
    pin: [entry, ...ownOptionSets(entry).map(({ options }) => options)].some(({ pin }) => pin === 'enforce'),
    projects: projectsOf(entry, comesBack) !== undefined,
    byProject: hasFolderLimits(entry),
    clients: comesBack && entry.clients?.includes(client ?? '') === false,
    enabled: isSwitchedOff(entry, client, comesBack),
  };
  return Object.entries(lost).flatMap(([field, isLost]) => (isLost ? field : []));
}

export function liftsOf(context: Context, { files }: Plan): string[] {
  const { config, limitsAreUnknown } = readConfigState(context.stateDir);
  return files.flatMap(({ client, entries }) =>
    entries.flatMap(({ name, verb }) => {
      if (verb !== 'release' && verb !== 'restore') return [];
      const entry = withOptIn(context, valueAt(config.servers, name) as InventoryEntry | undefined);
      const lost = limitsAreUnknown(name) ? ['whatever the broken config says'] : limitsLost(entry, client, verb);
      return lost.length === 0 ? [] : `  lifts for ${JSON.stringify(name)} in ${client}: ${lost.join(', ')}`;
    }),
  );
}

/** `release` on the assistant's behalf. It can take away the relay that holds a limit. */
export async function withConsentToLifts<P extends Plan>(
  context: Context,
  operation: (context: Context, request: SyncRequest) => Promise<P>,
  request: SyncRequest,
): Promise<P> {
  const preview = await operation(context, { ...request, write: false });
  if (!request.write) return preview;
  const { names = [], clients = [] } = request;
  const argv = [preview.action, ...names, ...clients.flatMap((id) => ['--client', id]), '--write'];
  await confirmLifts(context, `Let the assistant run ${preview.action}`, liftsOf(context, preview), argv);
  return operation(context, request);
}

const HELD_BY_RELAY: LimitField[] = [
  'tools',
  'ownToolsIn',
  'ownOptionsIn',
  'pin',
  'projects',
  'byProject',
  'enabled',
  'disabledIn',
  'exceptOwnIn',
];

/** An idle relay does not watch the config, and neither does one that an earlier release started. */
export async function reloadLimits(
  context: Context,
  name: string,
  before: InventoryEntry,
  after: InventoryEntry,
): Promise<void> {
  if (HELD_BY_RELAY.every((field) => isDeepStrictEqual(before[field], after[field]))) return;
  const relays = (await liveRelays(context)).relays.filter((relay) => relay.name === name);
  await Promise.allSettled(relays.map(({ relay }) => askRelay(context, relay, 'reload', {})));
}
