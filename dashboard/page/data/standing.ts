// A server that has answered once after a restart has not yet shown that it stays up.
import { useEffect, useState } from 'preact/hooks';
import { forPeople } from '../../../src/core/diagnosis.ts';
import { isAbout, type ServerIdentity } from '../../../src/core/servers.ts';
import type { Status, StatusRow } from '../../../src/operations/supervision/status.ts';
import { isTroubled } from '../../../src/views/server-groups.ts';
import { unlockedRequest } from './requests.ts';
import { LIVE_MS } from './use-read.ts';

const PROOF_S = 10;

export interface Stability {
  /** `unseen`: no relay runs it. */
  kind: 'watched' | 'lasted' | 'fell' | 'unseen';
  text: string;
}

export const WATCHED: Stability = { kind: 'watched', text: 'We are watching whether it stays up.' };
const UNSEEN: Stability = { kind: 'unseen', text: 'We cannot see whether it stays up.' };

type Chosen = (row: StatusRow) => boolean;

function standingOf(rows: readonly StatusRow[], since: number, isDue: boolean): Stability {
  if (rows.length === 0) return UNSEEN;
  for (const { lastFailure } of rows) {
    const afterS = Math.ceil((Date.parse(lastFailure?.time ?? '') - since) / 1000);
    if (lastFailure && afterS > 0)
      return { kind: 'fell', text: `It dropped again within ${afterS} s. ${forPeople(lastFailure.summary)}` };
  }
  if (!isDue) return WATCHED;
  const troubled = rows.find(isTroubled);
  if (troubled)
    return { kind: 'fell', text: `It is still ${troubled.state}. ${forPeople(troubled.error ?? '')}`.trim() };
  if (rows.some(({ state }) => state === 'starting')) return WATCHED;
  return rows.some(({ state }) => state === 'connected')
    ? { kind: 'lasted', text: `It has stayed up for ${PROOF_S} s.` }
    : UNSEEN;
}

/** Follows the chosen supervised copies from now on, and tells each change in how they fare. Returns how to stop. */
export function watchStanding(isChosen: Chosen, tell: (standing: Stability) => void): () => void {
  const since = Date.now();
  let [last, isStopped] = [WATCHED, false];
  const look = async (): Promise<void> => {
    const isDue = Date.now() - since >= PROOF_S * 1000;
    // Only a status that was begun after the wait can show that it lasted.
    const path = isDue && last.kind === 'watched' ? '/api/status?fresh' : '/api/status';
    const status = await unlockedRequest<Status>(path).catch(() => undefined);
    if (isStopped) return;
    const rows = status?.servers.filter((row) => row.relay !== null && isChosen(row));
    // A manager that does not answer has shown nothing either way.
    const now = rows ? standingOf(rows, since, isDue) : last;
    if (now.kind !== last.kind) tell(now);
    last = now;
    if (now.kind !== 'fell') setTimeout(look, LIVE_MS);
  };
  void look();
  return () => {
    isStopped = true;
  };
}

/** How a server's copies have fared since the component was first drawn. */
export function useStanding(who: ServerIdentity): Stability {
  const [standing, setStanding] = useState(WATCHED);
  useEffect(() => watchStanding((row) => row.name === who.name && isAbout(who, row), setStanding), []);
  return standing;
}
