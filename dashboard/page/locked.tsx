import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../../src/core/errors.ts';
import type { UnlockOutcome } from '../shared/unlock.ts';
import { useStore } from './base/store.ts';
import { commands } from './data/commands.ts';
import { readStates } from './data/problem-count.ts';
import { lockReason } from './data/requests.ts';
import { askForLink } from './data/unlock.ts';
import { LIVE_MS, usePolled } from './data/use-read.ts';
import { Headline } from './overview/headline.tsx';
import { Command } from './parts/command.tsx';
import { INFO, StateBadge, WARN } from './ui/badge.tsx';
import { Button } from './ui/button.tsx';
import { Loaded, Note, PageHead, Panel } from './ui/layout.tsx';

const OUTCOMES: Record<UnlockOutcome, string> = {
  opened:
    'The link was handed to your default browser. If this page stays locked, use the command below. The link may be in another browser, or in a snap or Flatpak that cannot read its file.',
  ssh: 'The manager was started over SSH, so it cannot open a browser on your screen. Run the command below on the manager’s machine.',
  'no-desktop': 'The manager found no desktop on which to open a browser. Use the command below.',
  failed: 'The system did not open a browser for the manager. Use the command below.',
  'too-often': 'Unlock has been pressed too often, so nothing was opened. Try again later, or use the command below.',
};

function Unlock(): VNode {
  const [answer, setAnswer] = useState<{ text: string; isOpened?: boolean }>();
  const reason = useStore(lockReason);
  const unlock = async (): Promise<void> => {
    setAnswer(undefined);
    lockReason.set(undefined);
    try {
      const outcome = await askForLink();
      setAnswer({ text: OUTCOMES[outcome], isOpened: outcome === 'opened' });
    } catch (error) {
      setAnswer({ text: messageOf(error) });
    }
  };
  const text = reason ?? answer?.text;
  return (
    <section class="card unlock">
      <div class="spread">
        <div class="grow">
          <h2>This page is locked</h2>
          <p class="lead">
            Other users of this machine can open it too, so it shows only names and states. Unlock opens a one-time link
            in your default browser, which then stays unlocked until you lock it.
          </p>
        </div>
        <Button kind="primary" icon="lock" onClick={unlock}>
          Unlock
        </Button>
      </div>
      <div role="alert">{text && <Note look={!reason && answer?.isOpened ? INFO : WARN}>{text}</Note>}</div>
      <Command line={commands.dashboard}>
        You can also run this in a terminal, and open the link that it prints.
      </Command>
    </section>
  );
}

export function LockedPage(): VNode {
  const reading = usePolled('/api/states', readStates, LIVE_MS);
  const servers = reading.data?.servers ?? [];
  return (
    <>
      {!reading.data && <PageHead title="Your servers" />}
      <Loaded reading={reading}>{() => <Headline servers={servers} />}</Loaded>
      <Unlock />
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
  );
}
