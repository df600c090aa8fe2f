import type { ControlInput, ControlOutput } from '../../control/protocol.ts';
import { started } from '../routing/commands.ts';
import type { Relay } from '../routing/relay.ts';
import type { DueRestart } from './due-restart.ts';
import type { LaunchSource } from './launch-source.ts';

const POLL_MS = 100;

/** Restarts the server now or, while it holds a call, as soon as it holds none. The relay sees to that by itself. */
export async function restartWhenFree(
  { relay, target }: { relay: Relay; target: LaunchSource },
  due: DueRestart,
  { reason, ifChanged }: ControlInput<'restartWhenFree'>,
): Promise<ControlOutput<'restartWhenFree'>['outcome']> {
  const { options, requests, state, supervisor, recovery } = relay;
  const isRunning = (): boolean =>
    !['idle', 'stopped'].includes(relay.status.state) && !state.isOff && !state.isLeaving;
  if (ifChanged && !(await target.hasChanged('look'))) return 'unaffected';
  if (!isRunning()) return 'idle';

  // Any start for another reason clears it too.
  const isDue = (): boolean => due.attempt === attempt;
  const attempt = (): void => {
    if (!isDue() || requests.working > 0) return;
    due.attempt = undefined;
    if (!isRunning()) return;
    supervisor.dispatch({ type: 'restart', reason });
    recovery.abandon({ happened: `was restarted ${reason}` });
  };
  const poll = (): void => {
    attempt();
    if (isDue()) options.clock.after(POLL_MS, poll);
  };
  due.attempt = attempt;
  poll();
  if (isDue()) return 'waiting';
  await started(relay);
  return 'restarted';
}
