import type { VNode } from 'preact';
import { forPeople } from '../../../src/core/diagnosis.ts';
import type { Status, StatusRow } from '../../../src/operations/supervision/status.ts';
import type { PinChange } from '../../../src/servers/pins.ts';
import { isTroubled } from '../../../src/views/server-groups.ts';
import { worstFirst } from '../../../src/views/states.ts';
import { openDialog } from '../base/dialogs.tsx';
import { act } from '../data/requests.ts';
import { serverLink, useQuery } from '../data/route.ts';
import { selectorOf } from '../data/selector.ts';
import { LIVE_MS, useLatest, useRead } from '../data/use-read.ts';
import { Tools } from '../edit/tools-panel.tsx';
import { age, ago, amount, bytes, duration, NONE } from '../format.ts';
import { AdoptButton, ProbeButton, RestartButton } from '../parts/buttons.tsx';
import { DiagnosisCard } from '../parts/diagnosis.tsx';
import { outlookOf, Trouble } from '../parts/problems.tsx';
import { TriedCopy } from '../try/button.tsx';
import { INFO, Places, STATE_LOOKS, StateBadge, WARN } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Facts, Loaded, Note, PageHead, Panel } from '../ui/layout.tsx';
import { Diff } from '../ui/text.tsx';
import { Verdict } from '../ui/verdict.tsx';
import { Charts } from './charts.tsx';
import { Config, EditButton } from './config.tsx';
import { Copies } from './copies.tsx';
import { Log } from './log/panel.tsx';
import { Timeline } from './timeline.tsx';

async function diagnose(row: StatusRow): Promise<void> {
  const diagnosis = await act('diagnose', selectorOf(row));
  void openDialog('Diagnosis', () => <DiagnosisCard diagnosis={diagnosis} />);
}

interface CopyProps {
  row: StatusRow;
  services: Status['services'];
}

function Condition({ row, services }: CopyProps): VNode | null {
  const { state, lastFailure } = row;
  if (state === 'unsupervised') {
    return (
      <Note look={INFO}>
        {row.pid === null && 'We see no copy of it running. '}It has no relay, so all that we can see is its process and
        its client's log, which may not show whether its calls work. Adopt it to have it watched and restarted.
      </Note>
    );
  }
  if (!isTroubled(row) && !lastFailure) return null;
  return (
    <section class={`card problem ${isTroubled(row) ? STATE_LOOKS[state].tone : 'warn'}`}>
      <div class="spread">
        <h2 class="fill">{isTroubled(row) ? 'What is wrong' : 'Why it last dropped'}</h2>
        <small>{outlookOf(row)}</small>
      </div>
      {isTroubled(row) ? <Trouble row={row} services={services} /> : lastFailure && <Verdict {...lastFailure} />}
    </section>
  );
}

function PinnedTools({ row, change }: { row: StatusRow; change: PinChange }): VNode {
  const accept = (
    <Button onClick={() => act('pin', { ...selectorOf(row), shown: change.diff })}>Accept these tools</Button>
  );
  return (
    <Panel title="Its tools differ from the pinned ones" tools={accept}>
      <div class="stack tight padded">
        <p>
          Since they were pinned: {change.summary}. {change.enforced && 'They are hidden until you accept them.'}
        </p>
        <Diff label="Changes to the tools" diff={change.diff} />
      </div>
    </Panel>
  );
}

function figuresOf(row: StatusRow, calls: number | undefined): Record<string, string> {
  const { latencyMs, memoryBytes, tokens, restarts, relay, lastSeen } = row;
  return {
    Latency: duration(latencyMs),
    [row.sharedBy === null ? 'Memory' : `Memory, shared by ${row.sharedBy}`]: bytes(memoryBytes),
    Tokens: amount(tokens),
    [row.project === null ? 'Calls' : 'Calls in this project']: amount(row.calls === null ? null : (calls ?? null)),
    Restarts: amount(relay === null ? null : restarts),
    'Last heard': lastSeen === null ? NONE : ago(lastSeen),
  };
}

function Connection({ row, services, isOneOfSeveral }: CopyProps & { isOneOfSeveral: boolean }): VNode {
  const { name, client, project, relay } = row;
  const [range, setRange] = useQuery('hours');
  const hours = [24, 48].find((one) => String(one) === range) ?? 1;
  const reading = useLatest(useRead('server', { name, client, project, relay, hours }, LIVE_MS));
  return (
    <>
      {row.fallback && <Note look={WARN}>{forPeople(row.fallback)}</Note>}
      {!row.enabled && (
        <Note look={INFO}>
          It is disabled here, so it takes no calls. Under Config you can enable it, or choose it by project.
        </Note>
      )}
      {row.untrusted && <Note look={WARN}>{row.untrusted}</Note>}
      <Condition row={row} services={services} />
      {(relay !== null || row.pid !== null || row.tokens !== null) && (
        <Facts kind="figures" of={figuresOf(row, reading.data?.calls)} />
      )}
      <Loaded reading={reading}>
        {({ events, points, tools, pinChange, logProblem }) => (
          <>
            {logProblem && <Note look={WARN}>{logProblem}</Note>}
            {pinChange && <PinnedTools row={row} change={pinChange} />}
            {!logProblem && <Log row={row} isOneOfSeveral={isOneOfSeveral} />}
            <TriedCopy.Provider value={row.enabled ? { ...selectorOf(row), relay: relay ?? undefined } : null}>
              <Tools row={row} tools={tools} />
            </TriedCopy.Provider>
            <div class="columns">
              <div class="stack">
                {(relay !== null || points.length > 0) && (
                  <Charts row={row} points={points} hours={hours} onHours={(chosen) => setRange(String(chosen))} />
                )}
                <Config row={row} />
              </div>
              <div class="stack">
                <Timeline events={events} />
              </div>
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}

export function ServerPage({ status, query }: { status: Status; query: URLSearchParams }): VNode {
  const { servers, services } = status;
  const name = query.get('name') ?? '';
  const namesakes = servers.filter((row) => row.name === name);
  // A link outlives its connection, and then leads to the nearest thing there is.
  const sharing = (...fields: ('relay' | 'client' | 'project' | 'clientPid')[]): StatusRow | undefined =>
    worstFirst(namesakes).find((row) => fields.every((field) => (row[field]?.toString() ?? null) === query.get(field)));
  const row =
    sharing('relay', 'client', 'project', 'clientPid') ??
    sharing('relay', 'client', 'project') ??
    sharing('client', 'project') ??
    sharing('client') ??
    sharing();
  if (!row) {
    const lead = (
      <>
        No client has this server now, and no relay runs it. <a href="#/">Back to the overview</a>
      </>
    );
    return <PageHead title={name} lead={lead} />;
  }
  const isOneOfSeveral = namesakes.some(({ client, project }) => client !== row.client || project !== row.project);
  const lead = (
    <>
      <StateBadge state={row.state} /> <Places clients={[row.client]} project={row.project} />
      {row.pid !== null && ` · pid ${row.pid}, up for ${age(row.uptimeMs)}`}
    </>
  );
  return (
    <>
      <PageHead title={name} lead={lead}>
        <Button icon="info" onClick={() => diagnose(row)}>
          Diagnose
        </Button>
        <ProbeButton row={row} />
        <RestartButton row={row} />
        <EditButton row={row} />
        <AdoptButton row={row} />
      </PageHead>
      {namesakes.length > 1 && <Copies namesakes={namesakes} current={row} />}
      <Connection key={serverLink(row)} row={row} services={services} isOneOfSeveral={isOneOfSeveral} />
    </>
  );
}
