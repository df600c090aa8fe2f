import type { VNode } from 'preact';
import { HOUR_MS } from '../../../src/core/clock.ts';
import { forPeople } from '../../../src/core/diagnosis.ts';
import type { RepairOffers } from '../../../src/operations/repair/offers.ts';
import type { Status, StatusRow } from '../../../src/operations/supervision/status.ts';
import { isTroubled, type ServerGroup } from '../../../src/views/server-groups.ts';
import { serverLink } from '../data/route.ts';
import type { ReadState } from '../data/use-read.ts';
import { ago } from '../format.ts';
import { offerFor, RepairButton, RepairLine, useOffers } from '../repair/offers.tsx';
import { BAD, Badge, INFO, STATE_LOOKS, StateBadge, WARN } from '../ui/badge.tsx';
import { Verdict } from '../ui/verdict.tsx';
import { FixButtons, ServiceButtons } from './buttons.tsx';
import { Few } from './few.tsx';
import { GroupPlaces, NamesakeTag } from './places.tsx';

const EVIDENCE_LINES = 4;
/** How long a drop that was repaired stays on the overview. */
const RECENT_MS = HOUR_MS;

/** What is wrong with a troubled server now. */
function Cause({ row: { state, error, fix, lastFailure } }: { row: StatusRow }): VNode {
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

/** What is wrong with one copy, and the way to mend it, for its own page. */
export function Trouble({ row, services }: { row: StatusRow; services: Status['services'] }): VNode {
  const repair = offerFor(useOffers([row]), row);
  return (
    <>
      <Cause row={row} />
      <RepairLine repair={repair} />
      <div class="spread card-actions">
        <ServiceButtons name={row.name} services={services} />
        {repair && <RepairButton entries={[row]} />}
      </div>
    </>
  );
}

interface ProblemsProps {
  offers: ReadState<RepairOffers>;
  services: Status['services'];
}

function ProblemCard({ group, offers, services }: ProblemsProps & { group: ServerGroup }): VNode {
  const { name, state, lead, rows } = group;
  const troubled = rows.filter(isTroubled);
  const repairable = troubled.filter((row) => offerFor(offers, row));
  const otherCauses = new Set(troubled.map(({ lastFailure }) => lastFailure?.cause)).size > 1;
  const extent =
    rows.length > 1 && `${troubled.length} of ${rows.length} copies${otherCauses ? ', for different causes' : ''}`;
  return (
    <li class={`card problem ${STATE_LOOKS[state].tone}`}>
      <div class="spread">
        <h2>
          <a href={serverLink(lead)}>{name}</a>
        </h2>
        <GroupPlaces rows={troubled} />
        <NamesakeTag row={lead} />
        <span class="grow" />
        <StateBadge state={state} />
      </div>
      <Cause row={lead} />
      <RepairLine repair={offerFor(offers, repairable[0] ?? lead)} />
      <div class="spread last">
        <small class="fill">{[extent, outlookOf(lead)].filter(Boolean).join(' · ')}</small>
        <div class="spread card-actions">
          <a class="button" href={serverLink(lead)} aria-label={`Details of ${name}`}>
            Details
          </a>
          <FixButtons rows={troubled} services={services} />
          {repairable.length > 0 && <RepairButton entries={repairable} />}
        </div>
      </div>
    </li>
  );
}

/** One card for each server that needs attention, however many of its copies do. */
export function Problems({ groups, ...rest }: ProblemsProps & { groups: readonly ServerGroup[] }): VNode {
  const cards = groups.filter(isTroubled).map((group) => <ProblemCard key={group.key} group={group} {...rest} />);
  return <Few items={cards} kind="cards" />;
}

const latestFailureFirst = (rows: readonly StatusRow[]): StatusRow[] =>
  rows.toSorted((a, b) => (b.lastFailure?.time ?? '').localeCompare(a.lastFailure?.time ?? ''));

function recoveryOf(row: StatusRow): VNode[] {
  const { lastFailure: failure, name, relay, state } = row;
  if (!failure || row.fallback || state !== 'connected' || Date.now() - Date.parse(failure.time) > RECENT_MS) return [];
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
export function Remarks({
  status: { servers, services },
  groups,
}: {
  status: Status;
  groups: readonly ServerGroup[];
}): VNode {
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
    ...groups
      .filter((group) => !isTroubled(group))
      .flatMap(({ rows }) => latestFailureFirst(rows).flatMap(recoveryOf).slice(0, 1)),
    ...[...changed.values()].map((row) => (
      <li key={`tools ${row.name}`}>
        <Badge look={INFO}>new tools</Badge>
        <p class="grow">
          <a href={serverLink(row)}>{row.name}</a> Its tools differ from the pinned ones: {row.toolsChanged}.
        </p>
        <a class="button" href={serverLink(row)} aria-label={`Review the tools of ${row.name}`}>
          Review
        </a>
      </li>
    )),
  ];
  return <Few items={items} kind="panel rows remarks" />;
}
