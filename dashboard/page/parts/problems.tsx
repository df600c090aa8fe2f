import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { HOUR_MS } from '../../../src/core/clock.ts';
import { forPeople } from '../../../src/core/diagnosis.ts';
import type { Status, StatusRow } from '../../../src/operations/supervision/status.ts';
import { groupServers, isTroubled } from '../../../src/views/server-groups.ts';
import { serverLink } from '../data/route.ts';
import { ago } from '../format.ts';
import { BAD, Badge, INFO, Places, STATE_LOOKS, StateBadge, WARN } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Verdict } from '../ui/verdict.tsx';
import { AdoptButton, RestartButton } from './buttons.tsx';

const FIRST_SHOWN = 4;
const EVIDENCE_LINES = 4;
/** How long a drop that was repaired stays on the overview. */
const RECENT_MS = HOUR_MS;

/** Keeps the table within reach when much is wrong at once. */
function Few({ items, kind }: { items: VNode[]; kind: string }): VNode | null {
  const [showsAll, setShowsAll] = useState(false);
  if (items.length === 0) return null;
  return (
    <>
      <ul class={kind}>{showsAll ? items : items.slice(0, FIRST_SHOWN)}</ul>
      {items.length > FIRST_SHOWN && (
        <Button kind="ghost" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? 'Show fewer' : `Show ${items.length - FIRST_SHOWN} more`}
        </Button>
      )}
    </>
  );
}

/** What is wrong with a troubled server now. */
export function Trouble({ row: { state, error, fix, lastFailure } }: { row: StatusRow }): VNode {
  const failure = state === 'degraded' ? null : lastFailure;
  const evidence = (lastFailure?.summary === error ? lastFailure : failure)?.evidence.slice(0, EVIDENCE_LINES);
  return (
    <Verdict
      summary={failure?.summary ?? error ?? `It is ${state}.`}
      fix={failure?.fix ?? fix ?? 'Restart it.'}
      evidence={evidence}
    />
  );
}

export function outlookOf({ state, error, lastFailure, retryInMs }: StatusRow): string {
  const failure = state === 'degraded' && lastFailure?.summary !== error ? null : lastFailure;
  const retry = retryInMs !== null && `next try in ${Math.ceil(retryInMs / 1000)} s`;
  return [failure?.cause, failure && ago(failure.time), retry].filter(Boolean).join(' · ');
}

export function Problems({ servers }: { servers: readonly StatusRow[] }): VNode {
  const cards = groupServers(servers)
    .filter(isTroubled)
    .map(({ lead: row }) => (
      <li key={serverLink(row)} class={`card problem ${STATE_LOOKS[row.state].tone}`}>
        <div class="spread">
          <h2>
            <a href={serverLink(row)}>{row.name}</a>
          </h2>
          <Places clients={[row.client]} project={row.project} />
          <span class="grow" />
          <StateBadge state={row.state} />
        </div>
        <Trouble row={row} />
        <div class="spread last">
          <small class="grow">{outlookOf(row)}</small>
          <a class="button" href={serverLink(row)} aria-label={`Details of ${row.name}`}>
            Details
          </a>
          <RestartButton row={row} />
          <AdoptButton row={row} clients={[row.client]} />
        </div>
      </li>
    ));
  return <Few items={cards} kind="cards" />;
}

function recoveryOf(row: StatusRow): VNode[] {
  const { lastFailure: failure, name, relay, state } = row;
  if (!failure || state !== 'connected' || Date.now() - Date.parse(failure.time) > RECENT_MS) return [];
  const [telling] = failure.evidence;
  return [
    <li key={relay}>
      <Badge look={{ tone: 'warn', icon: 'restart' }}>recovered</Badge>
      <p class="grow">
        <a href={serverLink(row)}>{name}</a> {forPeople(failure.summary)}{' '}
        {telling && !failure.summary.includes(telling) && <code>{telling}</code>}
      </p>
      <small>{ago(failure.time)}</small>
    </li>,
  ];
}

/** What is worth knowing, though no server is down for it now. */
export function Remarks({ status: { servers, services } }: { status: Status }): VNode {
  const failedServices = services.filter(({ failure }) => failure !== null);
  const changed = new Map(servers.filter(({ toolsChanged }) => toolsChanged).map((row) => [row.name, row]));
  const heldBack = new Map(servers.filter(({ fallback }) => fallback).map((row) => [row.name, row.fallback ?? '']));
  const items = [
    ...failedServices.map(({ name, label, failure }) => (
      <li key={`service ${name}`}>
        <Badge look={BAD}>service</Badge>
        <p class="grow">
          <a href="#/services">{label}</a> {failure}
        </p>
      </li>
    )),
    ...[...heldBack].map(([name, fallback]) => (
      <li key={`held ${name}`}>
        <Badge look={WARN}>held back</Badge>
        <p class="grow">
          <a href="#/updates">{name}</a> {forPeople(fallback)}
        </p>
      </li>
    )),
    ...servers.filter(({ fallback }) => !fallback).flatMap(recoveryOf),
    ...[...changed.values()].map((row) => (
      <li key={`tools ${row.name}`}>
        <Badge look={INFO}>new tools</Badge>
        <p class="grow">
          <a href={serverLink(row)}>{row.name}</a> Its tools differ from the pinned ones: {row.toolsChanged}.
        </p>
      </li>
    )),
  ];
  return <Few items={items} kind="panel rows remarks" />;
}
