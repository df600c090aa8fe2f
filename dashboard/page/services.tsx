import type { VNode } from 'preact';
import type { ServiceReport } from '../../src/operations/supervision/services.ts';
import type { Status } from '../../src/operations/supervision/status.ts';
import { act, insist } from './data/requests.ts';
import { moment } from './format.ts';
import { BAD, Badge, GOOD, STATE_LOOKS } from './ui/badge.tsx';
import { VerbButton } from './ui/button.tsx';
import { Facts, FileProblems, Note, PageHead, Panel } from './ui/layout.tsx';
import { Output } from './ui/text.tsx';

const LOOKS = { up: GOOD, starting: STATE_LOOKS.starting, down: STATE_LOOKS.stopped };

const CONFIG = 'mcp-manager.config.json';
const EXAMPLE = `"services": {
  "postgres": {
    "start": { "command": "postgres", "args": ["-D", "/srv/pg"] },
    "probe": { "tcp": "127.0.0.1:5432" }
  }
},
"servers": {
  "db": { "needsService": "postgres" }
}`;

function ServiceCard({ service }: { service: ServiceReport }): VNode {
  const { name, label, state, why, notes, failure, neededBy, provenAt } = service;
  const start = (): Promise<unknown> => act('start-service', { name });
  const stop = async (): Promise<void> => {
    await insist({ title: `Stop ${label}?`, text: 'Whatever is using it now loses its connection.', yes: 'Stop' });
    await act('stop-service', { name });
  };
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
      />
      <FileProblems problems={problems.filter(({ file }) => file.endsWith(CONFIG))} />
      {services.length > 0 ? (
        <ul class="cards">
          {services.map((service) => (
            <ServiceCard key={service.name} service={service} />
          ))}
        </ul>
      ) : (
        <Panel title="No services yet">
          <div class="stack tight padded">
            <p>
              Describe one in <code>{CONFIG}</code>, and it appears here.
            </p>
            <Output label="Example" text={EXAMPLE} />
          </div>
        </Panel>
      )}
    </>
  );
}
