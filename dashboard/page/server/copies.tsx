import type { VNode } from 'preact';
import { OWN_CLIENT } from '../../../plugins/client-names.ts';
import type { StatusRow } from '../../../src/operations/supervision/status.ts';
import { groupServers } from '../../../src/views/server-groups.ts';
import { serverLink } from '../data/route.ts';
import { counted } from '../format.ts';
import { Places, StateBadge } from '../ui/badge.tsx';

/** More than these are folded away, so that the page's own content stays in sight. */
const MAX_SHOWN = 6;

function Links({ rows, current }: { rows: readonly StatusRow[]; current: StatusRow }): VNode {
  const hasTwin = (row: StatusRow): boolean =>
    rows.some((other) => other !== row && other.client === row.client && other.project === row.project);
  const link = (row: StatusRow): VNode => (
    <a key={serverLink(row)} class="button" href={serverLink(row)} aria-current={row === current}>
      <Places clients={[row.client]} project={row.project} />
      {hasTwin(row) && row.relay !== null && <small>relay {Number.parseInt(row.relay, 10)}</small>}
      {hasTwin(row) && row.relay === null && row.clientPid !== null && <small>window {row.clientPid}</small>}
      <StateBadge state={row.state} />
    </a>
  );
  const isShown = (row: StatusRow, index: number): boolean => index < MAX_SHOWN || row === current;
  const folded = rows.filter((row, index) => !isShown(row, index));
  return (
    <>
      <div class="namesakes">{rows.filter(isShown).map(link)}</div>
      {folded.length > 0 && (
        <details>
          <summary>{folded.length} more</summary>
          <div class="namesakes">{folded.map(link)}</div>
        </details>
      )}
    </>
  );
}

/** Leads to the server's copies in other clients and windows, the worst first, and to other servers of its name. */
export function Copies({ namesakes, current }: { namesakes: readonly StatusRow[]; current: StatusRow }): VNode | null {
  // A separate copy comes and goes with a call, and would make the page jump.
  const lasting = namesakes.filter((row) => row.client !== OWN_CLIENT || row === current);
  if (lasting.length < 2) return null;
  const groups = groupServers(lasting);
  const own = groups.find(({ rows }) => rows.includes(current))?.rows ?? [];
  const others = groups.filter(({ rows }) => rows !== own);
  return (
    <nav class="stack tight" aria-label="Copies of this server">
      {own.length > 1 && (
        <>
          <small>It has {own.length} copies. The figures and buttons are those of the one you choose.</small>
          <Links rows={own} current={current} />
        </>
      )}
      {others.length > 0 && (
        <>
          <small>
            The same name is used by {counted(others.length, 'other server')}, with a difference in{' '}
            {current.differsIn.join(', ')}.
          </small>
          <Links rows={others.flatMap(({ rows }) => rows)} current={current} />
        </>
      )}
    </nav>
  );
}
