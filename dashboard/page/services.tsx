import type { VNode } from 'preact';
import type { ServiceReport } from '../../src/operations/supervision/services.ts';
import type { Status } from '../../src/operations/supervision/status.ts';
import { act, insist } from './data/requests.ts';
import { moment } from './format.ts';
import { AddServiceButton, openServiceForm, tellOutcome } from './inventory/service-form.tsx';
import { BAD, Badge, GOOD, STATE_LOOKS } from './ui/badge.tsx';
import { VerbButton } from './ui/button.tsx';
import { Empty, Facts, FileProblems, Note, PageHead, Panel } from './ui/layout.tsx';

const LOOKS = { up: GOOD, starting: STATE_LOOKS.starting, down: STATE_LOOKS.stopped };

const CONFIG = 'mcp-manager.config.json';

function ServiceCard({ service }: { service: ServiceReport }): VNode {
  const { name, label, state, why, notes, failure, neededBy, provenAt } = service;
  const start = (): Promise<unknown> => act('start-service', { name });
  const stop = async (): Promise<void> => {
    await insist({ title: `Stop ${label}?`, text: 'Whatever is using it now loses its connection.', yes: 'Stop' });
    await act('stop-service', { name });
  };
  const remove = async (): Promise<void> =>
    tellOutcome(`Removed the service ${name}.`, await act('remove-service', { name }));
  const facts = {
    Probe: (
      <>
        <code>{service.endpoint}</code> <small>{service.detail}</small>
      </>
    ),
    'Needed by': neededBy.join(', '),
    Requires: service.requires.join(', '),
    Processes: service.pids.join(', '),
    'Started by': service.startedBy,
    'Cold start': provenAt === null ? 'never proven: mcp-manager has not started it yet' : `proven ${moment(provenAt)}`,
    Log: <code class="path">{service.logFile}</code>,
    Notes: notes,
  };
  return (
    <li class="card">
      <div class="spread">
        <h2 class="grow">{label}</h2>
        <Badge look={failure ? BAD : LOOKS[state]}>{state}</Badge>
      </div>
      {why && <p class="lead">{why}</p>}
      {failure && <Note look={BAD}>The last start failed: {failure}</Note>}
      <Facts of={facts} />
      <div class="spread last">
        {state === 'down' ? (
          <VerbButton key="start" kind="primary" verb="Start" of={label} onClick={start} />
        ) : (
          <VerbButton key="stop" icon="stop" verb="Stop" of={label} onClick={stop} />
        )}
        <span class="grow" />
        <VerbButton kind="ghost" verb="Edit" of={label} onClick={() => openServiceForm(name)} />
        <VerbButton kind="ghost" verb="Remove" of={label} onClick={remove} />
      </div>
    </li>
  );
}

export function ServicesPage({ status: { services, problems } }: { status: Status }): VNode {
  return (
    <>
      <PageHead
        title="Services"
        lead="Programs that servers depend on. Each starts when a call needs it, and runs until you stop it."
      >
        <AddServiceButton kind="primary" />
      </PageHead>
      <FileProblems problems={problems.filter(({ file }) => file.endsWith(CONFIG))} />
      {services.length > 0 ? (
        <ul class="cards">
          {services.map((service) => (
            <ServiceCard key={service.name} service={service} />
          ))}
        </ul>
      ) : (
        <Panel title="No services yet">
          <Empty>Add one for a program that a server needs but does not start, such as a database or a browser.</Empty>
        </Panel>
      )}
    </>
  );
}
