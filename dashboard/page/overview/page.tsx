import type { VNode } from 'preact';
import type { Status, StatusRow } from '../../../src/operations/supervision/status.ts';
import { groupServers } from '../../../src/views/server-groups.ts';
import { openDialog } from '../base/dialogs.tsx';
import { act, insist } from '../data/requests.ts';
import { counted } from '../format.ts';
import { openServerForm } from '../inventory/server-form.tsx';
import { openPaste } from '../inventory/transfer.tsx';
import { DiagnosisCard } from '../parts/diagnosis.tsx';
import { Problems, Remarks } from '../parts/problems.tsx';
import { review } from '../review.tsx';
import { GOOD, INFO } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { FileProblems, Note, Panel } from '../ui/layout.tsx';
import { Headline } from './headline.tsx';
import { ServerTable } from './table.tsx';

async function checkAll(): Promise<void> {
  await insist({
    title: 'Check every server',
    text: 'This starts each enabled server that is not running, lists its tools and stops it again. It can take a while.',
    yes: 'Check them',
  });
  const { servers, problems } = await act('doctor', {});
  const unwell = servers.filter(({ condition }) => condition !== 'working');
  const working = servers.length - unwell.length;
  void openDialog('Checkup', () => (
    <>
      {working > 0 && <Note look={GOOD}>{counted(working, 'server')} answered without a fault.</Note>}
      <FileProblems problems={problems} />
      {unwell.map((diagnosis, index) => (
        <DiagnosisCard key={index} diagnosis={diagnosis} />
      ))}
    </>
  ));
}

function FirstSteps(): VNode {
  return (
    <Panel title="Get started">
      <ul class="rows">
        <li>
          <p class="grow">Add a server once, and tick the clients that should have it.</p>
          <Button kind="primary" icon="plus" onClick={() => void openServerForm()}>
            Add server
          </Button>
        </li>
        <li>
          <p class="grow">Paste the config from a server's README, in any client's format.</p>
          <Button onClick={() => void openPaste()}>Paste to import</Button>
        </li>
        <li>
          <p class="grow">Expected to see servers here? Look at which clients and files were found.</p>
          <a class="button" href="#/clients">
            See clients
          </a>
        </li>
      </ul>
    </Panel>
  );
}

function AdoptionHint({ servers }: { servers: readonly StatusRow[] }): VNode | null {
  // An inventory server that no client has yet is no sign that the user knows of adopting.
  const inClients = servers.filter(({ client, relay }) => client !== null || relay !== null);
  if (inClients.length === 0 || inClients.some(({ supervised }) => supervised)) return null;
  return (
    <Note look={INFO}>
      <div class="spread">
        <p class="grow">
          Your clients run their servers on their own, so one that crashes stays down. Adopting puts a relay in front of
          each, which restarts it and says why it failed. You see the diff first, and can undo it.
        </p>
        <Button kind="primary" icon="shield" onClick={() => review({ action: 'adopt' })}>
          Adopt all
        </Button>
      </div>
    </Note>
  );
}

function NewServers({ servers }: { servers: Status['newServers'] }): VNode {
  const names = servers.map(({ name, client }) => `${name} (${client})`);
  return (
    <Note look={INFO}>
      <div class="spread">
        <p class="grow">Added since setup, and not supervised: {[...new Set(names)].join(', ')}.</p>
        <Button onClick={() => act('leave-new', {})}>Leave as is</Button>
        <Button kind="primary" icon="shield" onClick={() => review({ action: 'adopt', onlyNew: true })}>
          Supervise
        </Button>
      </div>
    </Note>
  );
}

export function OverviewPage({ status }: { status: Status }): VNode {
  const { servers, newServers, problems } = status;
  const isEmpty = servers.length === 0;
  return (
    <>
      <Headline servers={groupServers(servers)}>
        {!isEmpty && (
          <Button icon="pulse" onClick={checkAll}>
            Check all
          </Button>
        )}
      </Headline>
      <Problems servers={servers} />
      <FileProblems problems={problems} />
      <Remarks status={status} />
      {isEmpty && <FirstSteps />}
      {newServers.length > 0 ? <NewServers servers={newServers} /> : <AdoptionHint servers={servers} />}
      {!isEmpty && <ServerTable servers={servers} />}
    </>
  );
}
