import type { VNode } from 'preact';
import type { ClientRow } from '../../src/operations/inventory/clients.ts';
import type { Instructions } from '../../src/operations/sync/instructions.ts';
import { openDialog } from './base/dialogs.tsx';
import { useRead } from './data/use-read.ts';
import { counted } from './format.ts';
import { review } from './review.tsx';
import { Badge, GOOD, STATE_LOOKS, WARN } from './ui/badge.tsx';
import { Button } from './ui/button.tsx';
import { Empty, Facts, FileProblems, Loaded, Notes, PageHead, Panel } from './ui/layout.tsx';
import { Output } from './ui/text.tsx';

const COPY_LOOKS = { 'in step': GOOD, pending: STATE_LOOKS.starting, conflict: WARN };

const isFound = ({ installed, files }: ClientRow): boolean => installed || files.length > 0;

function Descriptor({ client }: { client: ClientRow }): VNode {
  const { id, userFile, api, transports, tried, reconnect, notes } = client;
  const facts = {
    Id: <code>{id}</code>,
    'Written to': <code class="path">{api ?? userFile ?? 'no file on this system'}</code>,
    Transports: transports.join(', '),
    'Tried with': tried ?? 'no real client; described from its docs or source',
    Reconnect: reconnect.replace('<server>', 'NAME'),
    Notes: notes.length > 0 && notes.map((note) => <p key={note}>{note}</p>),
  };
  return <Facts of={facts} />;
}

function FoundClient({ client }: { client: ClientRow }): VNode {
  const { name, files, api } = client;
  const problems = files.flatMap((file) => file.problems).length;
  const servers = files.reduce((sum, file) => sum + file.servers, 0);
  return (
    <li class="card">
      <div class="spread">
        <h2 class="grow">{name}</h2>
        {problems > 0 ? (
          <Badge look={WARN}>{counted(problems, 'problem')}</Badge>
        ) : (
          <Badge look={GOOD}>{api ? 'through its API' : counted(servers, 'server')}</Badge>
        )}
      </div>
      {files.length === 0 && !api && <p class="lead">It has no file of servers yet.</p>}
      {files.map((file) => (
        <div key={file.file + file.scope} class="stack tight">
          <p class="spread">
            <code class="fill">{file.file}</code>
            <small>{`${file.scope} · ${counted(file.servers, 'server')}`}</small>
          </p>
          <Notes look={WARN} texts={file.problems} />
        </div>
      ))}
      <details class="last">
        <summary>How it is supported</summary>
        <Descriptor client={client} />
      </details>
    </li>
  );
}

function SyncedInstructions({ instructions: { file, text, copies } }: { instructions: Instructions }): VNode {
  const isBehind = copies.some(({ state }) => state !== 'in step');
  const apply = isBehind && <Button onClick={() => review({ action: 'apply' })}>Review changes</Button>;
  return (
    <Panel title="Synced instructions" tools={apply}>
      <div class="stack tight padded">
        <p class="lead">
          Applying copies what you write in <code>{file}</code> into a marked block of each client's own instructions.
          {text === null && ' There is no such text yet.'}
        </p>
        {text !== null && <Output label="Instructions" text={text} />}
      </div>
      <ul class="rows">
        {copies.map((copy) => (
          <li key={copy.client}>
            <p class="grow">
              <strong>{copy.client}</strong> <code class="path">{copy.file}</code> {copy.problem}
            </p>
            <Badge look={COPY_LOOKS[copy.state]}>{copy.state}</Badge>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function OtherClients({ clients }: { clients: readonly ClientRow[] }): VNode {
  return (
    <Panel title="Supported, and not found here">
      <div class="spread padded">
        {clients.map((client) => (
          <Button
            key={client.id}
            onClick={() => void openDialog(client.name, () => <Descriptor client={client} />, 'narrow')}
          >
            {client.name}
          </Button>
        ))}
      </div>
    </Panel>
  );
}

export function ClientsPage(): VNode {
  const reading = useRead('clients', {});
  const instructions = useRead('instructions', {});
  return (
    <>
      <PageHead
        title="Clients"
        lead="The AI clients on this machine, and the files in which they keep their servers."
      />
      <Loaded reading={reading}>
        {({ clients, problems }) => {
          const found = clients.filter(isFound);
          const listed = new Set(found.flatMap(({ files }) => files.map(({ file }) => file)));
          return (
            <>
              <FileProblems problems={problems.filter(({ file }) => !listed.has(file))} />
              {found.length === 0 && <Empty>No client was found. Those below are the ones that were looked for.</Empty>}
              <ul class="cards">
                {found.map((client) => (
                  <FoundClient key={client.id} client={client} />
                ))}
              </ul>
              <Loaded reading={instructions}>{(data) => <SyncedInstructions instructions={data} />}</Loaded>
              <OtherClients clients={clients.filter((client) => !isFound(client))} />
            </>
          );
        }}
      </Loaded>
    </>
  );
}
