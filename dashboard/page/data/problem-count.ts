import type { Status } from '../../../src/operations/supervision/status.ts';
import { countTroubled, groupServers } from '../../../src/views/server-groups.ts';
import type { OpenRow } from '../../shared/states.ts';
import { Store } from '../base/store.ts';
import { openRequest, unlockedRequest } from './requests.ts';

/** A manager that the system has stopped still accepts connections. */
const ANSWER_WAIT_MS = 20_000;

/** As of the latest read. Undefined where that failed, which must never look like none. */
export const problemCount = new Store<number | undefined>(0);

async function counting<T>(request: Promise<T>, serversOf: (answer: T) => OpenRow[]): Promise<T> {
  let count: number | undefined;
  try {
    count = countTroubled(serversOf(await request));
    return request;
  } finally {
    problemCount.set(count);
  }
}

export function readStates(path = '/api/states'): Promise<{ servers: OpenRow[] }> {
  const signal = AbortSignal.timeout(ANSWER_WAIT_MS);
  return counting(openRequest<{ servers: OpenRow[] }>(path, { signal }), ({ servers }) => servers);
}

export function readStatus(path = '/api/status'): Promise<Status> {
  return counting(unlockedRequest<Status>(path), ({ servers }) => groupServers(servers));
}
