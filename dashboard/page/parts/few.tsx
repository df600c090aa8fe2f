import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Button } from '../ui/button.tsx';

const FIRST_SHOWN = 4;

/** Keeps the table within reach when much is wrong at once. */
export function Few({ items, kind }: { items: VNode[]; kind: string }): VNode | null {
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
