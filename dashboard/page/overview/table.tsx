import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ServerIdentity, ServerState } from '../../../src/core/servers.ts';
import type { StatusRow } from '../../../src/operations/supervision/status.ts';
import type { Trend } from '../../../src/operations/supervision/trends.ts';
import { repeatsProcess, worstFirst } from '../../../src/views/states.ts';
import { Sparkline } from '../charts/sparkline.tsx';
import { UptimeStrip } from '../charts/uptime-strip.tsx';
import { serverLink } from '../data/route.ts';
import { useRead } from '../data/use-read.ts';
import { age, amount, bytes, duration, matches, NONE } from '../format.ts';
import { AdoptButton, ProbeButton, RestartButton } from '../parts/buttons.tsx';
import { Places, StateBadge } from '../ui/badge.tsx';
import { Choice, Search } from '../ui/fields.tsx';
import { ColumnHeads, Empty, Panel } from '../ui/layout.tsx';

const TRENDS_EVERY_MS = 15_000;
const FIGURES = ['Latency', 'Memory', 'Tokens', 'Restarts'];

const identityOf = ({ name, client, project }: ServerIdentity): string => JSON.stringify([name, client, project]);

interface Line {
  row: StatusRow;
  clients: (string | null)[];
}

/** A live connection has a line of its own. Entries that run nowhere share one across clients. */
function linesOf(servers: readonly StatusRow[]): Map<string, Line> {
  const lines = new Map<string, Line>();
  for (const row of worstFirst(servers)) {
    const key = row.relay ?? JSON.stringify([row.name, row.project, row.state, row.enabled, row.clientPid]);
    const line = lines.get(key) ?? { row, clients: [] };
    line.clients.push(row.client);
    lines.set(key, line);
  }
  return lines;
}

function Figure({ label, value, children }: { label: string; value: string; children?: VNode }): VNode {
  return (
    <td class={`figure ${value === NONE ? 'blank' : ''}`} data-label={label}>
      {children}
      <span>{value}</span>
    </td>
  );
}

function ServerRow({ row, clients, trend, isRepeat }: Line & { trend: Trend | undefined; isRepeat: boolean }): VNode {
  const latencies = row.latencyMs === null ? [] : [...(trend?.latenciesMs ?? []), row.latencyMs];
  return (
    <tr>
      <th scope="row">
        <a href={serverLink(row)}>{row.name}</a>
        {!row.enabled && <span class="tag">disabled</span>}
        {row.sharedBy !== null && (
          <span class="tag" title={`These connections use one process, with pid ${row.pid}.`}>
            shared by {row.sharedBy}
          </span>
        )}
        {row.costlyAndUnused && (
          <span class="tag" title="It takes many tokens or much memory, and has no calls on record.">
            unused
          </span>
        )}
        <Places clients={clients} project={row.project} />
      </th>
      <td class="state">
        <StateBadge state={row.state} />
      </td>
      <td class="strip">
        {row.relay === null && row.pid !== null ? (
          <small>
            pid {row.pid}, up for {age(row.uptimeMs)}
          </small>
        ) : (
          trend && <UptimeStrip uptime={trend.uptime} />
        )}
      </td>
      <Figure label="Latency" value={duration(row.latencyMs)}>
        <Sparkline values={latencies} />
      </Figure>
      <Figure label="Memory" value={isRepeat ? 'shared' : bytes(row.memoryBytes)} />
      <Figure label="Tokens" value={amount(row.tokens)} />
      <Figure label="Restarts" value={amount(row.relay === null ? null : row.restarts)} />
      <td class="row-actions">
        <ProbeButton row={row} compact />
        <RestartButton row={row} compact />
        <AdoptButton row={row} clients={clients} compact />
      </td>
    </tr>
  );
}

export function ServerTable({ servers }: { servers: readonly StatusRow[] }): VNode {
  const [search, setSearch] = useState('');
  const [wanted, setWanted] = useState<ServerState | null>(null);
  const cue = servers.map(({ state }) => state).join();
  const { data } = useRead('trends', {}, TRENDS_EVERY_MS, cue);
  const trends = new Map(data?.trends.map((trend) => [identityOf(trend), trend]));
  const trendOf = ({ row, clients }: Line): Trend | undefined =>
    clients.map((client) => trends.get(identityOf({ ...row, client }))).find(Boolean);
  const states = [...new Set(worstFirst(servers).map(({ state }) => state))];
  const only = states.find((state) => state === wanted) ?? null;
  const lines = linesOf(
    servers.filter((row) => (only ?? row.state) === row.state && matches(search, row.name, row.client, row.project)),
  );
  const shown = [...lines.values()].map(({ row }) => row);
  const options = [null, ...states].map((state): [ServerState | null, string] => [state, state ?? 'all']);
  const tools = (
    <>
      {states.length > 1 && <Choice label="State" value={only} onChange={setWanted} options={options} />}
      <Search label="Filter servers" value={search} onChange={setSearch} />
    </>
  );
  return (
    <Panel title="Servers" tools={tools}>
      <table class="servers">
        <thead>
          <tr>
            <th>Server</th>
            <th>State</th>
            <th>Uptime, 24 h</th>
            <ColumnHeads kind="figure" titles={FIGURES} />
            <th>Actions</th>
          </tr>
        </thead>
        <tbody>
          {[...lines].map(([key, line]) => (
            <ServerRow key={key} {...line} trend={trendOf(line)} isRepeat={repeatsProcess(line.row, shown)} />
          ))}
        </tbody>
      </table>
      {lines.size === 0 && <Empty>No server matches.</Empty>}
    </Panel>
  );
}
