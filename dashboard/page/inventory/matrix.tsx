import type { VNode } from 'preact';
import type { ClientRow } from '../../../src/operations/inventory/clients.ts';
import type { ClientServerRow, Inventory } from '../../../src/operations/inventory/inventory.ts';
import type { Pending, Unapplied } from '../../../src/operations/sync/unapplied.ts';
import type { Notice } from '../../../src/sync/engine/plan.ts';
import { serverLink, useQuery } from '../data/route.ts';
import { openEditForm } from '../edit/edit-form.tsx';
import { matches } from '../format.ts';
import { review } from '../review.tsx';
import { Button, VerbButton } from '../ui/button.tsx';
import { Search } from '../ui/fields.tsx';
import { ColumnHeads, Empty, Panel, Scroller } from '../ui/layout.tsx';
import { columnsOf, type GridRow, launchText, rowsOf } from './grid.ts';
import { useTicks } from './use-ticks.ts';

interface PresenceProps {
  copies: ClientServerRow[];
  verb: Pending['verb'] | undefined;
  obstacle: Notice | undefined;
}

function Presence({ copies, verb, obstacle }: PresenceProps): VNode {
  if (obstacle)
    return (
      <small class="presence warn" title={obstacle.message}>
        {obstacle.kind}
      </small>
    );
  if (verb) return <small class="presence pending">to {verb}</small>;
  // Its line is kept, so that a tick does not move the box.
  if (copies.length === 0) return <small class="presence" />;
  if (copies.every(({ enabled }) => !enabled)) return <small class="presence">disabled</small>;
  const isSupervised = copies.every(({ supervised }) => supervised);
  return <small class={`presence ${isSupervised ? 'good' : ''}`}>{isSupervised ? 'supervised' : 'unsupervised'}</small>;
}

function RowActions({ row: { name, own, copies, drift } }: { row: GridRow }): VNode {
  const project = copies.find(({ scope }) => scope === 'project')?.project ?? undefined;
  const change = (action: 'adopt' | 'release' | 'import') => () => review({ action, names: [name], project });
  const actions: Record<string, (() => unknown) | false | undefined> = {
    Adopt: copies.some(({ supervised }) => !supervised) && change('adopt'),
    Release: copies.some(({ adopted }) => adopted) && change('release'),
    Import: (!own || drift.length > 0) && change('import'),
    Edit: () => openEditForm({ name, project: own ? undefined : project }),
    Remove: () => review({ action: 'remove', names: [name] }),
  };
  return (
    <td class="row-actions">
      {Object.entries(actions).map(
        ([verb, onClick]) => onClick && <VerbButton key={verb} kind="ghost" verb={verb} of={name} onClick={onClick} />,
      )}
    </td>
  );
}

function RowHead({ row }: { row: GridRow }): VNode {
  const { name, own, drift } = row;
  return (
    <th scope="row">
      <a href={serverLink({ name })}>{name}</a>
      {own?.enabled === false && <span class="tag">disabled</span>}
      {drift.length > 0 && <span class="tag warn">differs in {drift.join(', ')}</span>}
      <small title={launchText(row)}>{own?.why ?? launchText(row)}</small>
    </th>
  );
}

interface MatrixProps {
  inventory: Inventory;
  clients: readonly ClientRow[];
  unapplied: Unapplied;
}

export function Matrix({ inventory, clients, unapplied: { pending, leftOut } }: MatrixProps): VNode {
  const [search, setSearch] = useQuery('filter');
  const { tickedFor, tick } = useTicks(inventory, clients);
  const columns = columnsOf(inventory, clients);
  const all = rowsOf(inventory);
  const rows = all.filter((row) => matches(search, row.name, launchText(row)));
  const verbs = new Map(pending.map(({ client, name, verb }) => [`${client} ${name}`, verb]));
  const obstacles = new Map(leftOut.map((item) => [`${item.client} ${item.name}`, item]));

  const cellOf = ({ name, own, copies }: GridRow, { id, name: clientName }: ClientRow): VNode => (
    <td key={id} class="cell">
      {own && (
        <input
          type="checkbox"
          aria-label={`${name} in ${clientName}`}
          checked={tickedFor(own).includes(id)}
          onChange={(event) => tick(own, id, event.currentTarget.checked)}
        />
      )}
      <Presence
        copies={copies.filter(({ client }) => client === id)}
        verb={verbs.get(`${id} ${name}`)}
        obstacle={obstacles.get(`${id} ${name}`)}
      />
    </td>
  );
  const groups = {
    'In your inventory': rows.filter(({ own }) => own),
    'Only in clients: import one to tick it': rows.filter(({ own }) => !own),
  };
  const tools = (
    <>
      {all.some(({ own }) => !own) && <Button onClick={() => review({ action: 'import' })}>Import all</Button>}
      {inventory.servers.some(({ supervised, isManager }) => !supervised && !isManager) && (
        <Button icon="shield" onClick={() => review({ action: 'adopt' })}>
          Adopt all
        </Button>
      )}
      <Search label="Filter servers" value={search} onChange={setSearch} />
    </>
  );
  return (
    <Panel title="Servers and clients" tools={tools}>
      {rows.length > 0 && <small class="scroll-hint padded">Scroll sideways for more clients and the actions.</small>}
      {rows.length === 0 ? (
        <Empty>{search ? 'No server matches.' : 'No servers yet. Add one, or paste a config to import.'}</Empty>
      ) : (
        <Scroller label="Servers and clients" kind="screen">
          <table class="matrix">
            <thead>
              <tr>
                <th>Server</th>
                <ColumnHeads kind="cell" titles={columns.map(({ name }) => name)} />
                <th class="figure">Actions</th>
              </tr>
            </thead>
            {Object.entries(groups).map(
              ([title, members]) =>
                members.length > 0 && (
                  <tbody key={title}>
                    <tr class="group">
                      <th scope="rowgroup" colSpan={columns.length + 2}>
                        <span>{title}</span>
                      </th>
                    </tr>
                    {members.map((row) => (
                      <tr key={row.name}>
                        <RowHead row={row} />
                        {columns.map((client) => cellOf(row, client))}
                        <RowActions row={row} />
                      </tr>
                    ))}
                  </tbody>
                ),
            )}
          </table>
        </Scroller>
      )}
    </Panel>
  );
}
