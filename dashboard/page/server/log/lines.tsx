import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { PlacedLine } from '../../../../src/operations/supervision/logs.ts';
import { useStore } from '../../base/store.ts';
import { counted } from '../../format.ts';
import { INFO } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Empty, Note, Scroller } from '../../ui/layout.tsx';
import type { LogFeed, LogFilter } from './feed.ts';
import { Line } from './line.tsx';

const NEAR_THE_END_PX = 24;

function whyEmpty({ grep, failed, kind, client, project }: LogFilter): string {
  if (client ?? project)
    return 'Nothing of the kind is logged here. Clear the tick above to look at every copy of this name.';
  if (grep) return 'No stored line holds that text.';
  if (failed) return 'No call has failed.';
  if (kind === 'call') return 'No call has been logged yet.';
  return kind === 'stderr' ? 'Nothing has been logged from its stderr.' : 'No call and no stderr has been logged yet.';
}

/** A line is drawn once, however many come after it. */
function useRows(lines: readonly PlacedLine[], search: string): VNode[] {
  const drawn = useMemo(() => new WeakMap<PlacedLine, { namesCopy: boolean; row: VNode }>(), []);
  return useMemo(() => {
    const copyOf = (line?: PlacedLine): string | undefined => line && `${line.relay} ${line.client} ${line.project}`;
    const isMixed = new Set(lines.map(copyOf)).size > 1;
    return lines.map((line, index) => {
      const namesCopy = isMixed && copyOf(line) !== copyOf(lines[index - 1]);
      const known = drawn.get(line);
      if (known?.namesCopy === namesCopy) return known.row;
      const row = <Line key={line.id} line={line} search={search} namesCopy={namesCopy} />;
      drawn.set(line, { namesCopy, row });
      return row;
    });
  }, [lines]);
}

/** Follows the newest line, unless the user has scrolled away from it. What they read then stays in its place. */
export function Lines({ feed }: { feed: LogFeed }): VNode {
  const { lines, more, note } = useStore(feed.held);
  const [isAway, setAway] = useState(false);
  const rows = useRows(lines, feed.filter.grep ?? '');
  const list = useRef<HTMLOListElement>(null);
  const scroller = (): HTMLElement | null | undefined => list.current?.parentElement;
  const toEnd = (): void => scroller()?.scrollTo({ top: scroller()?.scrollHeight });
  const setFollowed = (isFollowed: boolean): void => {
    feed.isFollowed = isFollowed;
    setAway(!isFollowed);
  };
  const notice = (): void => {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = scroller() ?? {};
    setFollowed(scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX);
  };

  // Measured before the new lines are drawn.
  const anchor = list.current?.lastElementChild as HTMLElement | null | undefined;
  const anchorTop = anchor?.offsetTop ?? 0;
  useLayoutEffect(() => {
    if (feed.isFollowed) toEnd();
    else if (anchor?.isConnected) scroller()?.scrollBy(0, anchor.offsetTop - anchorTop);
  }, [lines]);
  useLayoutEffect(() => {
    const box = scroller();
    if (!box) return undefined;
    // A narrower box wraps its lines, which is no scrolling of the user's.
    const resizes = new ResizeObserver(() => feed.isFollowed && toEnd());
    resizes.observe(box);
    box.addEventListener('scroll', notice);
    // Whoever opens a call's arguments wants to read them.
    box.addEventListener('toggle', notice, { capture: true });
    return () => resizes.disconnect();
  }, [lines.length > 0]);

  return (
    <>
      {note && <Note look={INFO}>{note}</Note>}
      {lines.length === 0 ? (
        <Empty>{whyEmpty(feed.filter)}</Empty>
      ) : (
        <>
          <Scroller label="Calls and stderr, the latest last" kind="log">
            {more && (
              <p class="older">
                <Button onClick={() => feed.readOlder()}>Show older lines</Button>
              </p>
            )}
            <ol ref={list}>{rows}</ol>
          </Scroller>
          <div class="spread log-foot">
            <small class="grow">
              {more
                ? `These are the latest ${counted(lines.length, 'line')}.`
                : `${counted(lines.length, 'line')} in all.`}
              {!isAway && ' New lines appear as they come.'}
            </small>
            {isAway && <Button onClick={toEnd}>Go to the newest line</Button>}
          </div>
        </>
      )}
    </>
  );
}
