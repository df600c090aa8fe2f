import type { Candidate, FailingLaunch, Finder } from './candidate.ts';

const FINDERS: readonly Finder[] = [];

/** All that is worth trying for this failure, in order. */
export async function findCandidates(failing: FailingLaunch): Promise<Candidate[]> {
  return (await Promise.all(FINDERS.map((find) => find(failing)))).flat();
}
