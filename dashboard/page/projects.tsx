import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { messageOf } from '../../src/core/errors.ts';
import type { ProjectSet, SetServer } from '../../src/operations/projects/project-set.ts';
import type { Notice } from '../../src/sync/engine/plan.ts';
import { type Actions, act, type InputOf } from './data/requests.ts';
import { queryString } from './data/route.ts';
import { useRead } from './data/use-read.ts';
import { amount, counted } from './format.ts';
import { WARN } from './ui/badge.tsx';
import { Button } from './ui/button.tsx';
import { Tick } from './ui/fields.tsx';
import { Empty, FileProblems, Loaded, Notes, PageHead, Panel } from './ui/layout.tsx';
import { complain } from './ui/toasts.tsx';

type Change = Omit<InputOf<Actions['set-project']>, 'project'>;

interface Ticks {
  /** What a box shows: the click that is being saved, or else `saved`. */
  shown(key: string, saved: boolean): boolean;
  save(key: string, value: boolean, change: Change): void;
}

const noticeText = ({ name, client, message }: Notice): string => `${name}${client ? ` in ${client}` : ''}: ${message}`;

function FolderChoice({ set, asked }: { set: ProjectSet | undefined; asked: string | null }): VNode {
  const open = (event: Event): void => {
    event.preventDefault();
    const project = new FormData(event.currentTarget as HTMLFormElement).get('folder');
    location.hash = `#/projects${queryString({ project: project || null })}`;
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

function ServerRow({ server, ticks }: { server: SetServer; ticks: Ticks }): VNode {
  const { name, clients, tools, tokens } = server;
  const isOn = ticks.shown(name, server.enabled);
  const where = clients.map(({ client, off }) => (off && server.enabled ? `${client} (${off})` : client));
  return (
    <li>
      <div class="grow">
        <Tick
          label={name}
          value={isOn}
          onChange={(value) => ticks.save(name, value, { [value ? 'add' : 'remove']: [name] })}
        />
        <small> {where.join(', ') || 'in no client yet'}</small>
        {server.isUnchosen && <small> (not chosen for this folder, but it has no relay)</small>}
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
      </div>
      {isOn && tokens !== null && <small>{amount(tokens)} tokens</small>}
    </li>
  );
}

function SetPanel({ set }: { set: ProjectSet }): VNode {
  const [clicks] = useState(() => new Map<string, { value: boolean; savedDuring?: ProjectSet }>());
  const [notices, setNotices] = useState<Notice[]>([]);
  const [, redraw] = useState({});
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  const onScreen = useRef(set);
  onScreen.current = set;
  const change = async (request: Change): Promise<void> =>
    setNotices((await act('set-project', { ...request, project: set.project })).notices);
  const ticks: Ticks = {
    shown(key, saved) {
      const { value = saved, savedDuring = set } = clicks.get(key) ?? {};
      return savedDuring === set ? value : saved;
    },
    save(key, value, request) {
      const click: { value: boolean; savedDuring?: ProjectSet } = { value };
      clicks.set(key, click);
      redraw({});
      queue.current = queue.current
        .then(() => change(request))
        .catch((error) => complain(messageOf(error)))
        .then(() => Object.assign(click, { savedDuring: onScreen.current }));
    },
  };
  const on = set.servers.filter(({ enabled }) => enabled).length;
  const reset = set.limited.includes(set.project) && (
    <Button onClick={() => change({ reset: true })}>Drop its limits</Button>
  );
  return (
    <>
      <FileProblems problems={set.problems} />
      {set.isOptIn && <p class="lead">A supervised server that is added later stays off here until you tick it.</p>}
      <Panel title={`${on} of ${counted(set.servers.length, 'server')}`} tools={reset}>
        {set.servers.length === 0 && <Empty>No server reaches this folder.</Empty>}
        <ul class="rows">
          {set.servers.map((server) => (
            <ServerRow key={server.name} server={server} ticks={ticks} />
          ))}
        </ul>
      </Panel>
      <Notes look={WARN} texts={[...new Set(notices.map(noticeText))]} />
    </>
  );
}

export function ProjectsPage({ query }: { query: URLSearchParams }): VNode {
  const asked = query.get('project');
  const reading = useRead('project', { project: asked ?? undefined });
  const lead =
    'Tick the servers and tools that a folder gets, in every client. A server that needs a relay for it is adopted.';
  return (
    <>
      <PageHead title="Projects" lead={lead} />
      <FolderChoice set={reading.data} asked={asked} />
      <Loaded reading={reading}>{(set) => !reading.error && <SetPanel key={set.project} set={set} />}</Loaded>
    </>
  );
}
