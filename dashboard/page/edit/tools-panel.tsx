import type { VNode } from 'preact';
import type { ClientSwitches } from '../../../src/operations/inventory/edit/tool-switches.ts';
import type { ReviewedEdit } from '../../../src/operations/inventory/edit-server.ts';
import type { ToolDetail } from '../../../src/operations/supervision/server-detail.ts';
import type { StatusRow } from '../../../src/operations/supervision/status.ts';
import { Meter } from '../charts/meter.tsx';
import { useQuery } from '../data/route.ts';
import { useClicks } from '../data/use-clicks.ts';
import { useRead } from '../data/use-read.ts';
import { amount, counted, duration, matches } from '../format.ts';
import { projectsLink } from '../projects.tsx';
import { TryButton } from '../try/button.tsx';
import { INFO } from '../ui/badge.tsx';
import { Search } from '../ui/fields.tsx';
import { ColumnHeads, Empty, Note, Panel, Scroller } from '../ui/layout.tsx';
import { announce, complain } from '../ui/toasts.tsx';
import { switchTools } from './switch-tools.ts';
import { type ClientTally, ToolClient } from './tool-clients.tsx';

const NOT_READ = {};
/** A short list is read faster than it is searched. */
const SEARCHED_FROM = 8;

const tokensOf = (tools: readonly ToolDetail[]): number => tools.reduce((sum, { tokens }) => sum + tokens, 0);

function usageOf({ calls, errors, meanMs }: ToolDetail): string {
  const failed = errors > 0 ? `, ${amount(errors)} failed` : '';
  return calls === 0 ? '' : `${counted(calls, 'call')}${failed}, ${duration(meanMs)} on average`;
}

function savedText({ copies }: ReviewedEdit, { client, clientName }: ClientSwitches, change: string): string {
  const isOpen = copies.some((copy) => copy.client === client);
  return `${change} ${clientName}. ${isOpen ? 'Its open windows were told.' : 'That holds from its next connection.'}`;
}

interface Switches {
  targets: ClientSwitches[];
  isOn(target: ClientSwitches, tool: string): boolean;
  set(target: ClientSwitches, tools: readonly ToolDetail[], isShown: boolean): void;
  /** What the limits of this window's project hide, whatever the switches say. */
  hiddenInFolder: string[];
  /** Why there are none, where they could not be read. */
  error: string | undefined;
  isRead: boolean;
}

function useSwitches({ name, client, project }: StatusRow): Switches {
  const { data, error } = useRead('tool-switches', { name, project: project ?? undefined });
  const clicks = useClicks<boolean>(data ?? NOT_READ, complain);
  const keyOf = ({ client }: ClientSwitches, tool: string): string => `${client} ${tool}`;
  const isOn: Switches['isOn'] = (target, tool) =>
    clicks.shown(keyOf(target, tool), !target.hidden.some((hidden) => hidden.name === tool));
  const set: Switches['set'] = (target, tools, isShown) => {
    const names = tools.flatMap((tool) => (isOn(target, tool.name) === isShown ? [] : tool.name));
    if (names.length === 0) return;
    const what = names.length === 1 ? `${names[0]} is` : `${names.length} tools are`;
    const change = `${what} now ${isShown ? 'shown to' : 'hidden from'}`;
    clicks.save(
      names.map((tool) => keyOf(target, tool)),
      isShown,
      () => switchTools(name, target, names, isShown, (edit) => announce(savedText(edit, target, change))),
    );
  };
  const targets = data?.clients ?? [];
  const hiddenInFolder = targets.find((target) => target.client === client)?.hiddenInFolder ?? [];
  return { targets, isOn, set, hiddenInFolder, error, isRead: data !== undefined };
}

interface ToolRowProps {
  row: StatusRow;
  tool: ToolDetail;
  largest: number;
  switches: Switches;
}

function ToolRow({ row, tool, largest, switches: { targets, isOn, set, hiddenInFolder } }: ToolRowProps): VNode {
  const { name, description, tokens } = tool;
  const hiddenIn = targets.filter((target) => !isOn(target, name)).length;
  return (
    <tr>
      <th scope="row">
        <code>{name}</code> {targets.length === 0 && !tool.shown && <span class="tag">hidden</span>}
        {hiddenInFolder.includes(name) && (
          <a class="tag" href={projectsLink(row.name, row.project)}>
            hidden in this project
          </a>
        )}
        <small title={description}>{description}</small>
        <small>{usageOf(tool)}</small>
      </th>
      <td class="figure tokens">
        <Meter value={tokens} largest={largest} />
        {hiddenIn > 0 && <small class="saved">{`saves ${amount(tokens * hiddenIn)}`}</small>}
      </td>
      {targets.map((target) => (
        <td key={target.client} class="cell">
          <label>
            <input
              type="checkbox"
              // biome-ignore lint/a11y/useAriaPropsForRole: a checkbox tells its own state.
              role="switch"
              aria-label={`${name} in ${target.clientName}`}
              checked={isOn(target, name)}
              disabled={target.by === null}
              onChange={(event) => set(target, [tool], event.currentTarget.checked)}
            />
            <span>{target.clientName}</span>
          </label>
        </td>
      ))}
      <td class="row-actions">
        <TryButton tool={name} />
      </td>
    </tr>
  );
}

function ToolList({ row, tools }: { row: StatusRow; tools: readonly ToolDetail[] }): VNode {
  const [search, setSearch] = useQuery('tools');
  const switches = useSwitches(row);
  const { targets, isOn, set, error, isRead } = switches;
  const listed = tools
    .filter(({ name, description }) => matches(search, name, description))
    .sort((a, b) => b.tokens - a.tokens);
  const largest = Math.max(...tools.map(({ tokens }) => tokens));
  const tallies = targets.map((target): ClientTally => {
    const shown = tools.filter(({ name }) => isOn(target, name));
    const tokens = tokensOf(shown);
    return { target, shown: shown.length, total: tools.length, tokens, savedTokens: tokensOf(tools) - tokens };
  });
  const saved = tallies.reduce((sum, { savedTokens }) => sum + savedTokens, 0);
  const head = (
    <>
      {saved > 0 && <span class="saved">{`${amount(saved)} tokens saved in all`}</span>}
      {(tools.length >= SEARCHED_FROM || search) && <Search label="Filter tools" value={search} onChange={setSearch} />}
    </>
  );
  return (
    <Panel title={`Tools (${tools.length})`} tools={head}>
      {error && <Note look={INFO}>{`Its tools cannot be switched here. ${error}`}</Note>}
      {isRead && targets.length === 0 && (
        <Note look={INFO}>
          <p>
            No client has this server yet. Give it to one in the <a href="#/inventory">inventory</a>, and each tool gets
            a switch here.
          </p>
        </Note>
      )}
      <ul class="rows tool-clients">
        {tallies.map((tally) => (
          <ToolClient
            key={tally.target.client}
            name={row.name}
            tally={tally}
            isFiltered={search.trim() !== ''}
            switchListed={(isShown) => set(tally.target, listed, isShown)}
          />
        ))}
      </ul>
      {listed.length === 0 ? (
        <Empty>No tool matches.</Empty>
      ) : (
        <Scroller label="Tools" kind="tall">
          <table class="tools switched">
            <thead>
              <tr>
                <th>Tool</th>
                <th class="figure">Tokens</th>
                <ColumnHeads kind="cell" titles={targets.map(({ clientName }) => clientName)} />
                <th class="figure">Actions</th>
              </tr>
            </thead>
            <tbody>
              {listed.map((tool) => (
                <ToolRow key={tool.name} row={row} tool={tool} largest={largest} switches={switches} />
              ))}
            </tbody>
          </table>
        </Scroller>
      )}
    </Panel>
  );
}

/** A server's tools, with a switch for each tool and client. */
export function Tools({ row, tools }: { row: StatusRow; tools: readonly ToolDetail[] | null }): VNode {
  if (tools?.[0]) return <ToolList row={row} tools={tools} />;
  return (
    <Panel title="Tools">
      <Empty>
        {tools
          ? 'It offers no tools.'
          : 'Its tools have not been seen yet. Probe lists them, and you can then hide any.'}
      </Empty>
    </Panel>
  );
}
