import type { RestartPolicy } from '../src/core/settings.ts';
import { restartDelay } from './backoff.ts';

/** `failures` counts those in a row. Times are on the injected clock. */
export type SupervisorStatus =
  | { state: 'idle' | 'starting' | 'stopped'; failures: number }
  | { state: 'connected' | 'degraded'; failures: number; since: number }
  | { state: 'dropped'; failures: number; retryAt: number }
  | { state: 'failed'; failures: number; retryAt: number | null };

/**
 * What another start promises. `expected` is no fault of the server's. `needs-user` is permanent and must not be
 * tried on a timer, as each try would repeat a refused login, open a prompt, or ask a registry for a package that is not there.
 */
export type RetryClass = 'expected' | 'transient' | 'permanent' | 'needs-user';

export type SupervisorEvent =
  | { type: 'demand' | 'due' | 'ready' | 'slow' | 'responsive' | 'rest' | 'stop' }
  /** `reason` follows "Restarting". */
  | { type: 'restart'; reason?: string }
  | { type: 'down'; retryClass: RetryClass; notBeforeMs: number };

export interface Transition {
  status: SupervisorStatus;
  /** `launch` first ends whatever is left of the last server. */
  effect?: 'launch' | 'halt';
}

export interface TransitionContext {
  now: number;
  /** A random number from 0 to 1. */
  chance: number;
  policy: RestartPolicy;
}

export const INITIAL_STATUS: SupervisorStatus = { state: 'idle', failures: 0 };

export function isUp(status: SupervisorStatus): status is SupervisorStatus & { state: 'connected' | 'degraded' } {
  return status.state === 'connected' || status.state === 'degraded';
}

const launch = (failures: number): Transition => ({ status: { state: 'starting', failures }, effect: 'launch' });

function afterFailure(
  status: SupervisorStatus,
  down: SupervisorEvent & { type: 'down' },
  { now, chance, policy }: TransitionContext,
): Transition {
  const wasStable = isUp(status) && now - status.since >= policy.stableAfterMs;
  const before = wasStable ? 0 : status.failures;
  if (down.retryClass === 'expected') return launch(before);

  const failures = down.retryClass === 'transient' ? before + 1 : before;
  if (down.retryClass !== 'transient' || failures >= policy.maxFailures) {
    const retries = down.retryClass !== 'needs-user' && policy.failedRetryMs > 0;
    const retryAt = retries ? now + Math.max(policy.failedRetryMs, down.notBeforeMs) : null;
    return { status: { state: 'failed', failures, retryAt }, effect: 'halt' };
  }
  const delay = Math.max(restartDelay(failures, policy, chance), down.notBeforeMs);
  if (delay === 0) return launch(failures);
  return { status: { state: 'dropped', failures, retryAt: now + delay }, effect: 'halt' };
}

/** The whole restart policy. An event that means nothing in a state leaves it as it is. */
export function transition(status: SupervisorStatus, event: SupervisorEvent, context: TransitionContext): Transition {
  const { state, failures } = status;
  const stay = { status };
  if (state === 'stopped') return stay;

  switch (event.type) {
    case 'stop':
      return { status: { state: 'stopped', failures }, effect: 'halt' };
    case 'restart':
      return launch(0);
    case 'demand':
      return state === 'idle' || state === 'failed' ? launch(failures) : stay;
    case 'due':
      return state === 'dropped' || state === 'failed' ? launch(failures) : stay;
    case 'ready':
      return state === 'starting' ? { status: { state: 'connected', failures, since: context.now } } : stay;
    case 'slow':
      return status.state === 'connected' ? { status: { ...status, state: 'degraded' } } : stay;
    case 'responsive':
      return status.state === 'degraded' ? { status: { ...status, state: 'connected' } } : stay;
    case 'rest':
      if (state === 'dropped' || state === 'failed') return { status: INITIAL_STATUS };
      return isUp(status) ? { status: INITIAL_STATUS, effect: 'halt' } : stay;
    case 'down':
      return state === 'starting' || isUp(status) ? afterFailure(status, event, context) : stay;
  }
}
