import type { VNode } from 'preact';
import prettyMs from 'pretty-ms';
import { groupBy } from '../../../src/core/group-by.ts';
import type { Saving } from '../../../src/operations/supervision/savings.ts';
import { serverLink } from '../data/route.ts';
import { reviewEdit } from '../edit/review-edit.tsx';
import { sharingMeans } from '../edit/sharing.ts';
import { bytes } from '../format.ts';
import { Few } from '../parts/few.tsx';
import { Button } from '../ui/button.tsx';
import { Panel } from '../ui/layout.tsx';

function termsOf({ by, processes, memoryBytes, entry }: Saving): { text: string; verb: string; meaning: string } {
  const saves = `would save up to ${bytes(memoryBytes)}.`;
  if (by === 'share')
    return { text: `One process in place of ${processes} ${saves}`, verb: 'Share', meaning: sharingMeans(true) };
  const idle = prettyMs(entry.health?.idleStopMs ?? 0, { verbose: true });
  const meaning = `It is stopped after ${idle} without a call, and starts again with the next one. It loses its state each time.`;
  return { text: `Stopping it while it is unused ${saves}`, verb: 'Stop when idle', meaning };
}

/** What sharing or an idle stop would free, as `status` says it. */
export function Savings({ savings }: { savings: readonly Saving[] }): VNode | null {
  if (savings.length === 0) return null;
  const items = [...groupBy(savings, ({ name }) => name)].map(([name, own]) => {
    const options = own.toSorted((a, b) => b.by.localeCompare(a.by)).map((it) => ({ ...it, ...termsOf(it) }));
    return (
      <li key={name}>
        <p class="grow">
          <a href={serverLink({ name })}>{name}</a> {options.map(({ text }) => text).join(' ')}
        </p>
        <div class="spread">
          {options.map(({ verb, project, entry, meaning }) => (
            <Button
              key={verb + project}
              label={`${verb}: ${name}`}
              onClick={() => reviewEdit({ name, project, entry }, meaning)}
            >
              {verb}…
            </Button>
          ))}
        </div>
      </li>
    );
  });
  return (
    <Panel title="Memory that you could save">
      <Few items={items} kind="rows offers" />
    </Panel>
  );
}
