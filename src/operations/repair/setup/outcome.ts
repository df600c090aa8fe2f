import type { ClientDescriptor } from '../../../../plugins/descriptor.ts';
import { UserError } from '../../../core/errors.ts';
import { isProblem, type Plan } from '../../../sync/engine/plan.ts';
import { reconnectStep } from '../../advice.ts';

/** Throws where a plan did not change what it was meant to. */
export function checkWritten(plan: Plan): Plan {
  const reasons = plan.notices.filter((notice) => isProblem(notice) || plan.files.length === 0);
  if (plan.ok && plan.files.length > 0) return plan;
  throw new UserError(reasons.map(({ message }) => message).join(' ') || 'The file has changed since it was read.');
}

export const reconnectAll = (client: ClientDescriptor, names: readonly string[]): string =>
  reconnectStep(client, names.length === 1 ? (names[0] ?? '') : 'NAME');

/** How a running window takes up entries that it has not loaded. */
export function reloadStep(client: ClientDescriptor, names: readonly string[]): string {
  return client.reload ?? reconnectAll(client, names);
}

export const sentences = (...all: (string | false | undefined)[]): string | undefined =>
  all.filter(Boolean).join(' ') || undefined;
