import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { groupBy } from '../../src/core/group-by.ts';
import { listFirst } from '../../src/core/listing.ts';
import type { RetryWay, Way } from '../../src/core/ways.ts';
import { isProblem, type Notice, type NoticeKind } from '../../src/sync/engine/plan.ts';
import { fieldsOf, isRetry, labelOf, type RetryFields, TakeWay } from './base/ways.ts';
import { BAD, INFO, type Look, WARN } from './ui/badge.tsx';
import { Button } from './ui/button.tsx';
import { Note } from './ui/layout.tsx';

const NOTICE_LOOKS: Record<NoticeKind, Look> = {
  failed: BAD,
  refused: BAD,
  conflict: WARN,
  skipped: INFO,
  note: INFO,
  unchanged: INFO,
};

const MAX_NAMED = 8;

export interface WayHandlers {
  /** Makes the request again with these fields. Without it, ways that need that are not offered. */
  retry?(fields: RetryFields): unknown;
  /** The kinds that `retry` can take, where that is not all of them. */
  retries?: readonly RetryWay['kind'][];
  /** Hears that another action has ended, which may have changed what is shown. */
  afterAction?(): unknown;
}

/** One request for all the ways that add to a list. */
function together(ways: readonly Way[]): [label: string, fields: RetryFields] | undefined {
  const all = ways.filter(isRetry).map((way) => fieldsOf(way));
  const overwrite = all.flatMap((fields) => fields.overwrite ?? []);
  const names = all.flatMap((fields) => fields.names ?? []);
  const withSecrets = all.flatMap((fields) => fields.withSecrets ?? []);
  if (withSecrets.length > 1) return [`Copy them into all ${withSecrets.length}`, { withSecrets }];
  if (overwrite.length > 1) return [`Overwrite all ${overwrite.length}`, { overwrite }];
  return names.length > 1 ? [`Include all ${names.length}`, { names }] : undefined;
}

function WayButtons({ ways, retry, retries, afterAction }: WayHandlers & { ways: readonly Way[] }): VNode | null {
  const take = useContext(TakeWay);
  const isOffered = (way: Way): boolean =>
    !isRetry(way) || (retry !== undefined && (retries?.includes(way.kind) ?? true));
  const offered = new Map(ways.filter(isOffered).map((way) => [JSON.stringify(way), way]));
  if (offered.size === 0) return null;
  const all = together([...offered.values()]);
  const go = (way: Way): unknown => (isRetry(way) ? retry?.(fieldsOf(way)) : take(way).then(afterAction));
  return (
    <div class="spread ways">
      {[...offered].slice(0, MAX_NAMED).map(([key, way]) => (
        <Button key={key} onClick={() => go(way)}>
          {labelOf(way)}
        </Button>
      ))}
      {all && <Button onClick={() => retry?.(all[1])}>{all[0]}</Button>}
    </div>
  );
}

const subjectOf = ({ name, client }: Notice): string => [name, client].filter(Boolean).join(' in ');

/** What is said of many entries is said once, with a button for each way forward. Problems come first. */
export function Notices({ notices, ...handlers }: WayHandlers & { notices: readonly Notice[] }): VNode[] {
  const sorted = notices.toSorted((a, b) => Number(isProblem(b)) - Number(isProblem(a)));
  return [...groupBy(sorted, ({ kind, message }) => kind + message)].flatMap(([key, alike]) => {
    const [first] = alike;
    if (!first) return [];
    return (
      <Note key={key} look={NOTICE_LOOKS[first.kind]}>
        <strong class="capital">{first.kind}</strong>
        {` ${listFirst([...new Set(alike.map(subjectOf))], MAX_NAMED)}`.trimEnd()}: {first.message}
        <WayButtons ways={alike.flatMap(({ ways = [] }) => ways)} {...handlers} />
      </Note>
    );
  });
}
