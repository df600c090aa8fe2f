import type { VNode } from 'preact';
import type { ServerGroup } from '../../../src/views/server-groups.ts';
import { Icon } from '../base/icon.tsx';
import { useQuery } from '../data/route.ts';
import { useRead } from '../data/use-read.ts';
import { linesOf, matches } from '../format.ts';
import { Button } from '../ui/button.tsx';
import { Choice, Search } from '../ui/fields.tsx';
import { Empty, Panel } from '../ui/layout.tsx';
import { COLUMNS, figuresOf, orderAfter, orderOf, orderText, type SortOrder, sorted } from './columns.ts';
import { ServerRows } from './rows.tsx';

const TRENDS_EVERY_MS = 15_000;

interface Sorting {
  order: SortOrder;
  onOrder(order: SortOrder): void;
}

function Heads({ order, onOrder }: Sorting): VNode {
  const direction = order.isDescending ? 'descending' : 'ascending';
  return (
    <tr>
      {COLUMNS.map((column) => (
        <th
          key={column.id}
          class={column.isFigure && 'figure'}
          aria-sort={column === order.column ? direction : undefined}
        >
          <button type="button" class="sort" onClick={() => onOrder(orderAfter(order, column))}>
            {column.title}
            <Icon name="chevron" />
          </button>
        </th>
      ))}
      <th>Actions</th>
    </tr>
  );
}

/** Takes the place of the heads where rows are cards. */
function SortChoice({ order, onOrder }: Sorting): VNode {
  const { column, isDescending } = order;
  return (
    <div class={`spread sort-choice ${isDescending ? 'descending' : ''}`}>
      <select
        aria-label="Sort by"
        value={column.id}
        onChange={({ currentTarget }) => onOrder(orderAfter(order, orderOf(currentTarget.value).column))}
      >
        {COLUMNS.map(({ id, title }) => (
          <option key={id} value={id}>
            Sort by {title.toLowerCase()}
          </option>
        ))}
      </select>
      <Button icon="chevron" label="Reverse the order" onClick={() => onOrder(orderAfter(order, column))} />
    </div>
  );
}

export function ServerTable({ groups }: { groups: readonly ServerGroup[] }): VNode {
  const [search, setSearch] = useQuery('filter');
  const [wanted, setWanted] = useQuery('state');
  const [sort, setSort] = useQuery('sort');
  const [opened, setOpened] = useQuery('open');
  const { data } = useRead('trends', {}, TRENDS_EVERY_MS, groups.map(({ state }) => state).join());
  const trends = new Map(data?.trends.map((trend) => [trend.key, trend]));
  const states = [...new Set(groups.map(({ state }) => state))];
  const only = states.find((state) => state === wanted) ?? '';
  const lines = groups
    .map((group, rank) => ({ ...group, ...figuresOf(group.rows), rank, trend: trends.get(group.key) }))
    .filter(({ state }) => only === '' || state === only)
    .filter(({ rows }) => rows.some(({ name, client, project }) => matches(search, name, client, project)));
  const sorting = { order: orderOf(sort), onOrder: (order: SortOrder) => setSort(orderText(order)) };
  const open = linesOf(opened);
  const toggle = (key: string): void =>
    setOpened((open.includes(key) ? open.filter((other) => other !== key) : [...open, key]).join('\n'));
  const options = ['', ...states].map((state): [string, string] => [state, state || 'all']);
  const tools = (
    <>
      {states.length > 1 && <Choice label="State" value={only} onChange={setWanted} options={options} />}
      <Search label="Filter servers" value={search} onChange={setSearch} />
      <SortChoice {...sorting} />
    </>
  );
  return (
    <Panel title="Servers" tools={tools}>
      <table class="servers">
        <thead>
          <Heads {...sorting} />
        </thead>
        {sorted(lines, sorting.order).map((line) => (
          <ServerRows key={line.key} line={line} isOpen={open.includes(line.key)} onToggle={() => toggle(line.key)} />
        ))}
      </table>
      {lines.length === 0 && <Empty>No server matches.</Empty>}
    </Panel>
  );
}
