import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { StatusRow } from '../../../../src/operations/supervision/status.ts';
import { queryString, useQuery } from '../../data/route.ts';
import { selectorOf } from '../../data/selector.ts';
import { LIVE_MS, useLatest, usePolled } from '../../data/use-read.ts';
import { folderName } from '../../format.ts';
import { Choice, Search, Tick } from '../../ui/fields.tsx';
import { Loaded, Panel } from '../../ui/layout.tsx';
import { LogFeed, type LogFilter } from './feed.ts';
import { Lines } from './lines.tsx';

/** A search reads all that is stored, so it waits for a pause in the typing. */
const TYPING_PAUSE_MS = 200;

const SHOWN: [value: string, label: string, filter: Partial<LogFilter>][] = [
  ['', 'All', {}],
  ['calls', 'Calls', { kind: 'call' }],
  ['failed', 'Failed', { failed: 'true' }],
  ['stderr', 'stderr', { kind: 'stderr' }],
];

function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(setSettled, TYPING_PAUSE_MS, text);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

/** `isOneOfSeveral` where other clients or projects have a server of this name too. */
export function Log({ row, isOneOfSeveral }: { row: StatusRow; isOneOfSeveral: boolean }): VNode {
  const [show, setShow] = useQuery('show');
  const [search, setSearch] = useQuery('grep');
  const [from, setFrom] = useQuery('from');
  // A namesake that starts something else is another server, whose lines are left out unless they are asked for.
  const isHereOnly = isOneOfSeveral && (from === '' ? row.differsIn.length > 0 : from === 'here');
  const filter = {
    ...(isHereOnly ? selectorOf(row) : { name: row.name }),
    ...SHOWN.find(([value]) => value === show)?.[2],
    grep: useSettled(search.trim()) || undefined,
  };
  const key = queryString(filter);
  const feed = useMemo(() => new LogFeed(filter), [key]);
  const place = [row.client, row.project && folderName(row.project)].filter(Boolean).join(' · ');
  const tools = (
    <>
      {isOneOfSeveral && place && (
        <Tick label={`Only ${place}`} value={isHereOnly} onChange={(only) => setFrom(only ? 'here' : 'all')} />
      )}
      <Choice label="Show" value={show} onChange={setShow} options={SHOWN.map(([value, label]) => [value, label])} />
      <Search label="Search the log" value={search} onChange={setSearch} />
    </>
  );
  return (
    <Panel title="Log" tools={tools}>
      <Loaded reading={useLatest(usePolled(key, feed.refresh, LIVE_MS))}>
        {(loaded) => <Lines key={loaded.filter} feed={loaded} />}
      </Loaded>
    </Panel>
  );
}
