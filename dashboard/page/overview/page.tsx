import type { VNode } from 'preact';
import type { Status, StatusRow } from '../../../src/operations/supervision/status.ts';
import { groupServers } from '../../../src/views/server-groups.ts';
import { act } from '../data/requests.ts';
import { openServerForm } from '../inventory/server-form.tsx';
import { openPaste } from '../inventory/transfer.tsx';
import { Problems, Remarks } from '../parts/problems.tsx';
import { SetupRepairs, useOffers } from '../repair/offers.tsx';
import { review } from '../review.tsx';
import { INFO, WARN } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { FileProblems, Note, Panel } from '../ui/layout.tsx';
import { checkAll } from './checkup.tsx';
import { Headline } from './headline.tsx';
import { Savings } from './savings.tsx';
import { ServerTable } from './table.tsx';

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

function AdoptAll({ kind }: { kind?: 'primary' }): VNode {
  return (
    <Button kind={kind} icon="shield" onClick={() => review({ action: 'adopt' })}>
      Adopt all
    </Button>
  );
}

/** An inventory server that no client has yet is no sign that the user knows of adopting. */
const knowsAdopting = (servers: readonly StatusRow[]): boolean =>
  servers.some(({ client, relay, supervised }) => supervised && (client !== null || relay !== null));

function AdoptionHint(): VNode {
  return (
    <Note look={INFO}>
      <div class="spread">
        <p class="grow">
          Your clients run their servers on their own, so one that crashes stays down. Adopting puts a relay in front of
          each, which restarts it and says why it failed. You see the diff first, and can undo it.
        </p>
        <AdoptAll kind="primary" />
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
  const { servers, newServers, problems, services, savings } = status;
  const groups = groupServers(servers);
  const offers = useOffers(servers, problems);
  const ofSetup = offers.data?.others ?? [];
  const isEmpty = servers.length === 0;
  const mayAdopt = servers.some(({ adoption }) => adoption === 'all');
  const hasOtherFaults = problems.length + ofSetup.length > 0 || services.some(({ failure }) => failure !== null);
  const explainsAdopting = mayAdopt && newServers.length === 0 && !knowsAdopting(servers);
  return (
    <>
      <Headline servers={groups} hasOtherFaults={hasOtherFaults}>
        {mayAdopt && !explainsAdopting && <AdoptAll />}
        {!isEmpty && (
          <Button icon="pulse" onClick={() => checkAll(groups)}>
            Check all
          </Button>
        )}
      </Headline>
      <Problems groups={groups} offers={offers} services={services} />
      {offers.error && <Note look={WARN}>We could not look for repairs. {offers.error}</Note>}
      <FileProblems problems={problems} />
      {problems.length > 0 && offers.data && ofSetup.length === 0 && (
        <p class="lead">We know of no automatic repair for {problems.length === 1 ? 'that file' : 'those files'}.</p>
      )}
      <SetupRepairs repairs={ofSetup} />
      <Remarks status={status} groups={groups} />
      {isEmpty && <FirstSteps />}
      {newServers.length > 0 && <NewServers servers={newServers} />}
      {explainsAdopting && <AdoptionHint />}
      {!isEmpty && <ServerTable groups={groups} />}
      <Savings savings={savings} />
    </>
  );
}
