import { askRelay, liveRelays } from '../../control/client.ts';
import type { Context } from '../../servers/context.ts';

/**
 * Has the relays of these servers try again now, where they are down. A client that met a failure has none of the
 * server's tools, so no call of its own would bring that about.
 */
export async function wakeRelays(context: Context, names: readonly string[]): Promise<void> {
  const { relays } = await liveRelays(context);
  const waiting = relays.filter(
    ({ name, state }) => names.includes(name) && (state === 'failed' || state === 'dropped'),
  );
  await Promise.allSettled(waiting.map(({ relay }) => askRelay(context, relay, 'restart', { force: false })));
}
