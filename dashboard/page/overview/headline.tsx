import type { ComponentChildren, VNode } from 'preact';
import { groupBy } from '../../../src/core/group-by.ts';
import { isTroubled } from '../../../src/views/server-groups.ts';
import { worstFirst } from '../../../src/views/states.ts';
import type { OpenRow } from '../../shared/states.ts';
import { useStore } from '../base/store.ts';
import { isOnline } from '../data/requests.ts';
import { counted } from '../format.ts';
import { BAD, GOOD, type Look, STATE_LOOKS, WARN } from '../ui/badge.tsx';
import { PageHead } from '../ui/layout.tsx';

const UNKNOWN = { title: 'The state of the servers is not known', look: STATE_LOOKS.unsupervised };

function verdictOn(servers: readonly OpenRow[], hasOtherFaults = false): { title: string; look: Look } {
  const troubled = servers.filter(isTroubled);
  const has = (...states: OpenRow['state'][]): boolean => servers.some(({ state }) => states.includes(state));
  if (troubled.length > 0) {
    const title = `${counted(troubled.length, 'server')} ${troubled.length === 1 ? 'needs' : 'need'} attention`;
    return { title, look: troubled.every(({ state }) => state === 'degraded') ? WARN : BAD };
  }
  if (has('starting')) return { title: 'Starting up', look: STATE_LOOKS.starting };
  // Green takes a server that answers, and nothing amiss below the headline.
  const look = hasOtherFaults ? WARN : has('connected') ? GOOD : STATE_LOOKS.idle;
  if (has('connected', 'idle')) return { title: 'No supervised server shows a fault', look };
  if (has('stopped')) return { title: 'No supervised server is running', look: STATE_LOOKS.stopped };
  const title = servers.length > 0 ? 'No server is supervised yet' : 'No MCP servers found';
  return { title, look: STATE_LOOKS.unsupervised };
}

interface HeadlineProps {
  /** One item a server, as `groupServers` gives them. */
  servers: readonly OpenRow[];
  /** Of files, services or the set-up. */
  hasOtherFaults?: boolean;
  children?: ComponentChildren;
}

export function Headline({ servers, hasOtherFaults, children }: HeadlineProps): VNode {
  const byState = groupBy(worstFirst(servers), ({ state }) => state);
  const tally = [...byState].map(([state, rows]) => `${rows.length}\u00a0${state}`);
  const verdict = useStore(isOnline) ? verdictOn(servers, hasOtherFaults) : UNKNOWN;
  return (
    <PageHead {...verdict} lead={tally.join(' · ')}>
      {children}
    </PageHead>
  );
}
