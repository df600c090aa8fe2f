import type { VNode } from 'preact';
import { forPeople } from '../../../src/core/diagnosis.ts';
import type { EventType, LoggedEvent } from '../../../src/store/events.ts';
import { Icon } from '../base/icon.tsx';
import { moment } from '../format.ts';
import { BAD, GOOD, INFO, type Look, STATE_LOOKS, WARN } from '../ui/badge.tsx';
import { Empty, Panel, Scroller } from '../ui/layout.tsx';
import { Diff, Output } from '../ui/text.tsx';

const LOOKS: Record<EventType, Look> = {
  start: { tone: 'quiet', icon: 'clock' },
  connect: GOOD,
  drop: BAD,
  hang: BAD,
  restart: { tone: 'quiet', icon: 'restart' },
  degraded: WARN,
  failed: BAD,
  idle: STATE_LOOKS.idle,
  stop: STATE_LOOKS.stopped,
  'stray-output': WARN,
  'tools-changed': INFO,
  notice: INFO,
  seen: STATE_LOOKS.unsupervised,
  checked: GOOD,
};

function Entry({ event, isOpen }: { event: LoggedEvent; isOpen: boolean }): VNode {
  const { type, time, message = '', diagnosis, stderr, diff } = event;
  // A relay of a later version may log a type that this page does not know.
  const { tone, icon } = LOOKS[type] ?? INFO;
  return (
    <li class={tone}>
      <Icon name={icon} />
      <div class="stack tight">
        <p>
          <time dateTime={time}>{moment(time, true)}</time>
          <strong>{type}</strong> {forPeople(message)}
        </p>
        {diagnosis && <small>{forPeople(diagnosis.summary)}</small>}
        {(stderr || diff) && (
          <details open={isOpen}>
            <summary>{stderr ? 'stderr' : 'diff'}</summary>
            {stderr && <Output label="stderr at that time" text={stderr} fromEnd />}
            {diff && <Diff label="Changes to the tools" diff={diff} />}
          </details>
        )}
      </div>
    </li>
  );
}

export function Timeline({ events }: { events: readonly LoggedEvent[] }): VNode {
  const latestWithStderr = events.findLast(({ stderr }) => stderr);
  return (
    <Panel title="Timeline">
      {events.length === 0 ? (
        <Empty>No events yet. A relay records each start, drop and restart.</Empty>
      ) : (
        <Scroller label="Events, the latest first" kind="tall">
          <ol class="timeline">
            {events.toReversed().map((event) => (
              <Entry key={event.id} event={event} isOpen={event === latestWithStderr} />
            ))}
          </ol>
        </Scroller>
      )}
    </Panel>
  );
}
