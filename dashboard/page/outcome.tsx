import type { ComponentChildren, VNode } from 'preact';
import { groupBy } from '../../src/core/group-by.ts';
import type { CopyEffect } from '../../src/operations/supervision/take-effect.ts';
import type { NoticeKind, Plan } from '../../src/sync/engine/plan.ts';
import { type Stability, useStanding } from './data/standing.ts';
import { counted } from './format.ts';
import { BAD, GOOD, INFO, type Look, Places, WARN } from './ui/badge.tsx';
import { Note } from './ui/layout.tsx';

export type Result = Pick<Plan, 'files' | 'notices'> & { ok?: boolean; copies?: readonly CopyEffect[] };

interface Shortfall {
  look: Look;
  /** Such as "2 failed and 1 was skipped". */
  text: string;
}

/** All that a change left undone, or undefined where it did everything. */
export function shortfallOf({ notices, copies = [] }: Result): Shortfall | undefined {
  const numberOf = (kind: NoticeKind): number => notices.filter((item) => item.kind === kind).length;
  const down = copies.filter(({ outcome }) => outcome === 'failed').length;
  const counts: [number, one: string, many: string][] = [
    [numberOf('failed'), 'change failed', 'changes failed'],
    [numberOf('refused'), 'change was refused', 'changes were refused'],
    [numberOf('conflict'), 'conflict remains', 'conflicts remain'],
    [numberOf('skipped'), 'entry was skipped', 'entries were skipped'],
    [down, 'running copy failed', 'running copies failed'],
  ];
  const parts = counts.flatMap(([count, one, many]) => (count === 0 ? [] : `${count} ${count === 1 ? one : many}`));
  if (parts.length === 0) return undefined;
  const look = numberOf('failed') + numberOf('refused') + down > 0 ? BAD : WARN;
  return { look, text: new Intl.ListFormat('en').format(parts) };
}

/** Heads a change that was made. It is green only if all of it was. `done` says what was, and `next` what follows. */
export function Outcome({ result, done, next = '' }: { result: Result; done?: string; next?: string }): VNode {
  const { length } = result.files;
  const shortfall = shortfallOf(result);
  const changed = done ?? `Changed ${counted(length, 'file')}`;
  if (length === 0 && done === undefined)
    return (
      <Note look={shortfall?.look ?? INFO}>{`Nothing was changed${shortfall ? `: ${shortfall.text}` : ''}.`}</Note>
    );
  if (!shortfall) return <Note look={result.ok === false ? BAD : GOOD}>{`${changed}. ${next}`}</Note>;
  return (
    <Note look={shortfall.look}>
      <strong>This was only partly done.</strong> {`${changed}, but ${shortfall.text}. ${next}`}
    </Note>
  );
}

const EFFECT_LOOKS: Record<Exclude<CopyEffect['outcome'], 'restarted'>, Look> = {
  updated: GOOD,
  stopped: INFO,
  busy: INFO,
  pending: INFO,
  failed: BAD,
};

const STANDING_LOOKS: Record<Stability['kind'], Look> = { watched: INFO, unseen: INFO, lasted: GOOD, fell: BAD };

/** Green only once the copy has stayed up, and no longer than it does. */
function Restarted({ copy, children }: { copy: CopyEffect; children: ComponentChildren }): VNode {
  const { kind, text } = useStanding(copy);
  return (
    <Note look={STANDING_LOOKS[kind]}>
      {children} {kind !== 'fell' && copy.message} {text}
    </Note>
  );
}

/** What each running copy made of a change. Windows that fared alike share a line. */
export function CopyEffects({ copies }: { copies: readonly CopyEffect[] }): VNode[] {
  const alike = groupBy(copies, (copy) => JSON.stringify(copy));
  const isOfSeveral = new Set(copies.map(({ name }) => name)).size > 1;
  return [...alike].flatMap(([key, [copy, ...others]]) => {
    if (!copy) return [];
    const where = (
      <>
        {isOfSeveral && `${copy.name} in `}
        <Places clients={[copy.client]} project={copy.project} />
        {others.length > 0 && ` (${others.length + 1} windows)`}:
      </>
    );
    return copy.outcome === 'restarted' ? (
      <Restarted key={key} copy={copy}>
        {where}
      </Restarted>
    ) : (
      <Note key={key} look={EFFECT_LOOKS[copy.outcome]}>
        {where} {copy.message}
      </Note>
    );
  });
}
