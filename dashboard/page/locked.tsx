import type { VNode } from 'preact';
import type { OpenRow } from '../shared/states.ts';
import { openRequest } from './data/requests.ts';
import { LIVE_MS, usePolled } from './data/use-read.ts';
import { Headline } from './overview/headline.tsx';
import { StateBadge } from './ui/badge.tsx';
import { Loaded, Note, Panel } from './ui/layout.tsx';

export function LockedPage({ wasRefused }: { wasRefused: boolean }): VNode {
  const reading = usePolled('/api/states', openRequest<{ servers: OpenRow[] }>, LIVE_MS);
  return (
    <Loaded reading={reading}>
      {({ servers }) => (
        <>
          <Headline servers={servers} />
          <Note look={{ tone: 'info', icon: 'lock' }}>
            <p>
              <strong>
                {wasRefused ? 'The manager on this port does not know your token.' : 'This page is locked.'}
              </strong>{' '}
              Other users of this machine can open it too, so it shows only names and states.
            </p>
            <p>
              For causes, fixes and actions, run <code>mcp-manager dashboard</code> and open the link that it prints.
            </p>
          </Note>
          {servers.length > 0 && (
            <Panel title="Servers">
              <ul class="rows states">
                {servers.map(({ name, state }, index) => (
                  <li key={index}>
                    <StateBadge state={state} />
                    <strong class="grow">{name}</strong>
                  </li>
                ))}
              </ul>
            </Panel>
          )}
        </>
      )}
    </Loaded>
  );
}
