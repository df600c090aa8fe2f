import { OWN_CLIENT } from '../../../plugins/client-names.ts';
import { redactorFor } from '../../config/secrets-redactor.ts';
import { askRelay, liveRelays } from '../../control/client.ts';
import type { ControlInput, RelayStatus } from '../../control/protocol.ts';
import { messageOf } from '../../core/errors.ts';
import type { ServerIdentity } from '../../core/servers.ts';
import { count } from '../../core/text.ts';
import type { Context } from '../../servers/context.ts';
import { howTo } from '../advice.ts';
import { verdict } from './restart.ts';

/** What one copy of a server made of a change. */
export interface CopyEffect extends ServerIdentity {
  /** `busy`: it holds a call, and takes the change after that. `pending`: its client has yet to read the change. */
  outcome: 'restarted' | 'updated' | 'stopped' | 'busy' | 'failed' | 'pending';
  message: string;
}

export type CopyVerdict = Pick<CopyEffect, 'outcome' | 'message'>;

type Why = ControlInput<'restartWhenFree'>;

export const AT_NEXT_START: CopyVerdict = {
  outcome: 'updated',
  message: 'It is not running, and starts with the change.',
};

function restarted(status: RelayStatus): CopyVerdict {
  const { outcome, message } = verdict(true, status);
  return { outcome: outcome === 'restarted' ? outcome : 'failed', message };
}

/** A relay that cannot wait for its calls to end. */
async function restartOlder(context: Context, { name, relay, callsInFlight }: RelayStatus): Promise<CopyVerdict> {
  if (callsInFlight === 0) return restarted((await askRelay(context, relay, 'restart', { force: true })).status);
  const way = howTo(context, 'forceRestart', name);
  const why = `it has ${count(callsInFlight, 'call')} in hand and an older relay runs it`;
  return { outcome: 'busy', message: `Left alone, as ${why}. For it to take the change, ${way}` };
}

/** Has one relay restart its server once no call is in hand. Undefined where `ifChanged` finds nothing changed. */
export async function restartWhenFree(
  context: Context,
  relay: RelayStatus,
  why: Why,
): Promise<CopyVerdict | undefined> {
  if (relay.state === 'idle' || relay.isOff) return AT_NEXT_START;
  if (!relay.defersRestarts) return restartOlder(context, relay);
  const { outcome, status } = await askRelay(context, relay.relay, 'restartWhenFree', why);
  if (outcome === 'unaffected') return undefined;
  if (outcome === 'idle') return AT_NEXT_START;
  if (outcome === 'restarted') return restarted(status);
  return { outcome: 'busy', message: `It restarts after the ${count(status.callsInFlight, 'call')} in hand.` };
}

/** Restarts the chosen copies in every window, each once it has no call in hand. The relays do the waiting. */
export async function restartCopies(
  context: Context,
  isMeant: (relay: RelayStatus) => boolean,
  why: Why,
): Promise<CopyEffect[]> {
  const { relays } = await liveRelays(context);
  const effects = relays.filter(isMeant).map(async (relay): Promise<CopyEffect[]> => {
    const { name, client, project } = relay;
    const found = await restartWhenFree(context, relay, why).catch(
      (error: unknown): CopyVerdict => ({ outcome: 'failed', message: messageOf(error) }),
    );
    // The copies behind `mcp_call` are restarted too, but are no concern of the user's.
    return found && client !== OWN_CLIENT ? [{ name, client, project, ...found }] : [];
  });
  return redactorFor(context).data((await Promise.all(effects)).flat());
}
