import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SetResult } from '../../src/operations/projects/change-set.ts';
import type { ProjectSet, SetServer } from '../../src/operations/projects/project-set.ts';
import { type Actions, act, type InputOf } from './data/requests.ts';
import { queryString, serverLink, useQuery } from './data/route.ts';
import { type Clicks, useClicks } from './data/use-clicks.ts';
import { useRead } from './data/use-read.ts';
import { amount, counted, matches } from './format.ts';
import { Notices } from './notices.tsx';
import { CopyEffects } from './outcome.tsx';
import { Button } from './ui/button.tsx';
import { Search, Tick } from './ui/fields.tsx';
import { Empty, FileProblems, Loaded, PageHead, Panel } from './ui/layout.tsx';
import { complain } from './ui/toasts.tsx';

type Change = Omit<InputOf<Actions['set-project']>, 'project'>;

/** What the latest tick has to say. */
type Outcome = Pick<SetResult, 'notices' | 'copies'>;

const NO_OUTCOME: Outcome = { notices: [], copies: [] };

const NEEDS_THE_USER = ['pending', 'failed'];

interface Ticks extends Pick<Clicks<boolean>, 'shown'> {
  save(key: string, value: boolean, change: Change): void;
}

/** Leads to one server in a folder's set. Without a folder, that is the manager's own. */
export const projectsLink = (name: string, project: string | null): string =>
  `#/projects${queryString({ project, filter: name })}`;

function FolderChoice({ set, asked }: { set: ProjectSet | undefined; asked: string | null }): VNode {
  const [filter] = useQuery('filter');
  const open = (event: Event): void => {
    event.preventDefault();
    const project = new FormData(event.currentTarget as HTMLFormElement).get('folder');
    location.hash = `#/projects${queryString({ project: project || null, filter: filter || null })}`;
  };
  const folder = asked ?? set?.project;
  return (
    <form class="spread" onSubmit={open}>
      <input
        key={folder}
        class="grow"
        name="folder"
        aria-label="Folder"
        list="folders"
        defaultValue={folder}
        autocomplete="off"
        spellcheck={false}
      />
      <datalist id="folders">
        {[...new Set([...(set?.limited ?? []), ...(set?.known ?? [])])].map((known) => (
          <option key={known} value={known} />
        ))}
      </datalist>
      <button type="submit" class="button">
        Open folder
      </button>
    </form>
  );
}

interface ServerRowProps {
  server: SetServer;
  ticks: Ticks;
  outcome: Outcome;
  dismiss(): void;
}

function ServerRow({ server, ticks, outcome, dismiss }: ServerRowProps): VNode {
  const { name, clients, tools, tokens } = server;
  const isOn = ticks.shown(name, server.enabled);
  const where = clients.map(({ client, off }) => (off && server.enabled ? `${client} (${off})` : client));
  const isIts = (item: { name: string | null }): boolean => item.name === name;
  return (
    <li class="project-server">
      <div class="grow">
        <Tick
          label={name}
          value={isOn}
          onChange={(value) => ticks.save(name, value, { [value ? 'add' : 'remove']: [name] })}
        />
        <small> {where.join(', ') || 'in no client yet'}</small>
        {server.isUnchosen && <small> (not chosen for this folder, but it has no relay)</small>}
      </div>
      {isOn && tokens !== null && <small>{amount(tokens)} tokens</small>}
      <a class="button ghost" href={serverLink({ name })} title={`The page of ${name}`}>
        Open
      </a>
      {isOn && tools?.[0] && (
        <details>
          <summary>
            {tools.filter(({ shown }) => shown).length} of {counted(tools.length, 'tool')}
          </summary>
          <div class="spread">
            {tools.map((tool) => {
              const key = JSON.stringify([name, tool.name]);
              const save = (value: boolean): void =>
                ticks.save(key, value, { [value ? 'show' : 'hide']: { [name]: [tool.name] } });
              return <Tick key={key} label={tool.name} value={ticks.shown(key, tool.shown)} onChange={save} />;
            })}
          </div>
        </details>
      )}
      <Notices notices={outcome.notices.filter(isIts)} afterAction={dismiss} />
      <CopyEffects copies={outcome.copies.filter((copy) => isIts(copy) && NEEDS_THE_USER.includes(copy.outcome))} />
    </li>
  );
}

function SetPanel({ set }: { set: ProjectSet }): VNode {
  const [search, setSearch] = useQuery('filter');
  const [outcome, setOutcome] = useState(NO_OUTCOME);
  const clicks = useClicks<boolean>(set, complain);
  const change = async (request: Change): Promise<boolean> => {
    const result = await act('set-project', { ...request, project: set.project });
    setOutcome(result);
    return result.files.length > 0;
  };
  const ticks: Ticks = {
    shown: clicks.shown,
    save: (key, value, request) => clicks.save([key], value, () => change(request)),
  };
  const listed = set.servers.filter(({ name }) => matches(search, name));
  const on = set.servers.filter(({ enabled }) => enabled).length;
  const tools = (
    <>
      {set.limited.includes(set.project) && <Button onClick={() => change({ reset: true })}>Drop its limits</Button>}
      <Search label="Filter servers" value={search} onChange={setSearch} />
    </>
  );
  return (
    <>
      <FileProblems problems={set.problems} />
      {set.isOptIn && <p class="lead">A supervised server that is added later stays off here until you tick it.</p>}
      <Panel title={`${on} of ${counted(set.servers.length, 'server')}`} tools={tools}>
        <Notices notices={outcome.notices.filter(({ name }) => !listed.some((server) => server.name === name))} />
        {set.servers.length === 0 && <Empty>No server reaches this folder.</Empty>}
        {set.servers.length > 0 && listed.length === 0 && <Empty>No server that reaches this folder matches.</Empty>}
        <ul class="rows">
          {listed.map((server) => (
            <ServerRow
              key={server.name}
              server={server}
              ticks={ticks}
              outcome={outcome}
              dismiss={() => setOutcome(NO_OUTCOME)}
            />
          ))}
        </ul>
      </Panel>
    </>
  );
}

export function ProjectsPage({ query }: { query: URLSearchParams }): VNode {
  const asked = query.get('project');
  const reading = useRead('project', { project: asked ?? undefined });
  const lead =
    'Tick the servers and tools that a folder gets, in every client. If a client’s file must change for that, you see the diff first.';
  return (
    <>
      <PageHead title="Projects" lead={lead} />
      <FolderChoice set={reading.data} asked={asked} />
      <Loaded reading={reading}>{(set) => !reading.error && <SetPanel key={set.project} set={set} />}</Loaded>
    </>
  );
}
