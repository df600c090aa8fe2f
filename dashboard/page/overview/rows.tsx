import type { VNode } from 'preact';
import type { StatusRow } from '../../../src/operations/supervision/status.ts';
import { settledState } from '../../../src/views/server-groups.ts';
import { repeatsProcess } from '../../../src/views/states.ts';
import { Icon } from '../base/icon.tsx';
import { Sparkline } from '../charts/sparkline.tsx';
import { UptimeStrip } from '../charts/uptime-strip.tsx';
import { serverLink } from '../data/route.ts';
import { age, amount, bytes, counted, duration, NONE } from '../format.ts';
import { AdoptButton, ProbeButton, RestartButton } from '../parts/buttons.tsx';
import { GroupPlaces, NamesakeTag, placeOf } from '../parts/places.tsx';
import { StateBadge } from '../ui/badge.tsx';
import { type Figures, figuresOf, type Line } from './columns.ts';

function Figure({ label, value, children }: { label: string; value: string; children?: VNode }): VNode {
  return (
    <td class={`figure ${value === NONE ? 'blank' : ''}`} data-label={label}>
      {children}
      <span>{value}</span>
    </td>
  );
}

function FigureCells({
  of,
  earlierMs = [],
  isRepeat,
}: {
  of: Figures;
  earlierMs?: number[];
  isRepeat?: boolean;
}): VNode {
  return (
    <>
      <Figure label="Latency" value={duration(of.latency)}>
        <Sparkline values={of.latency === null ? [] : [...earlierMs, of.latency]} />
      </Figure>
      <Figure label="Memory" value={isRepeat ? 'shared' : bytes(of.memory)} />
      <Figure label="Tokens" value={amount(of.tokens)} />
      <Figure label="Restarts" value={amount(of.restarts)} />
    </>
  );
}

function Process({ row: { pid, uptimeMs } }: { row: StatusRow }): VNode | null {
  return pid === null ? null : <small>{`pid ${pid}, up for ${age(uptimeMs)}`}</small>;
}

function Tags({ rows }: { rows: readonly StatusRow[] }): VNode {
  const shared = rows.find(({ sharedBy }) => sharedBy !== null);
  return (
    <>
      {rows.every(({ enabled }) => !enabled) && <span class="tag">disabled</span>}
      {shared && (
        <span class="tag" title={`These connections use one process, with pid ${shared.pid}.`}>
          shared by {shared.sharedBy}
        </span>
      )}
      {rows.some(({ costlyAndUnused }) => costlyAndUnused) && rows.every(({ calls }) => !calls) && (
        <span class="tag" title="It takes many tokens or much memory, and has no calls on record.">
          unused
        </span>
      )}
    </>
  );
}

const isInWindow = ({ relay, clientPid, pid }: StatusRow): boolean => (relay ?? clientPid ?? pid) !== null;

const foldedText = (rows: readonly StatusRow[]): string =>
  rows.every(isInWindow) ? counted(rows.length, 'window') : `${rows.length} copies`;

function CopyRow({ row, rows }: { row: StatusRow; rows: readonly StatusRow[] }): VNode {
  const label = `${row.name} in ${placeOf(row)}`;
  return (
    <tr class="copy">
      <th scope="row">
        <a href={serverLink(row)} title={row.project ?? undefined}>
          {placeOf(row)}
        </a>
        <Tags rows={[row]} />
      </th>
      <td class="state">
        <StateBadge state={settledState(row)} />
      </td>
      <td class="strip">
        <Process row={row} />
      </td>
      <FigureCells of={figuresOf([row])} isRepeat={repeatsProcess(row, rows)} />
      <td class="row-actions">
        <ProbeButton row={row} label={label} compact />
        <RestartButton row={row} label={label} compact />
        <AdoptButton row={row} label={label} compact />
      </td>
    </tr>
  );
}

/** A server's row and, when it is open, one for each of its windows and entries. */
export function ServerRows({ line, isOpen, onToggle }: { line: Line; isOpen: boolean; onToggle(): void }): VNode {
  const { name, state, lead, rows, trend } = line;
  const isFolded = rows.length > 1;
  const alike = rows.filter((row) => settledState(row) === state).length;
  // The order of the copies must not follow their states, or a row would move away from under the pointer.
  const copies = isOpen && isFolded ? rows.toSorted((a, b) => serverLink(a).localeCompare(serverLink(b))) : [];
  return (
    <tbody>
      <tr class="server">
        <th scope="row">
          <a href={serverLink(lead)}>{name}</a>
          <NamesakeTag row={lead} />
          <Tags rows={rows} />
          <span class="whereabouts">
            {isFolded && (
              <button
                type="button"
                class="fold"
                aria-expanded={isOpen}
                aria-label={`${foldedText(rows)} of ${name}`}
                onClick={onToggle}
              >
                <Icon name="chevron" />
                {foldedText(rows)}
              </button>
            )}
            <GroupPlaces rows={rows} />
          </span>
        </th>
        <td class="state">
          <StateBadge state={state} />
          {alike < rows.length && <small>{`in ${alike} of ${rows.length}`}</small>}
        </td>
        <td class="strip">{trend ? <UptimeStrip uptime={trend.uptime} /> : !isFolded && <Process row={lead} />}</td>
        <FigureCells of={line} earlierMs={trend?.latenciesMs} />
        <td class="row-actions">
          <ProbeButton row={lead} compact />
          <RestartButton row={lead} rows={rows} compact />
          {rows.every(({ relay }) => relay === null) && <AdoptButton row={lead} rows={rows} compact />}
        </td>
      </tr>
      {copies.map((row) => (
        <CopyRow key={serverLink(row)} row={row} rows={copies} />
      ))}
    </tbody>
  );
}
