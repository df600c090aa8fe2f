import type { VNode } from 'preact';
import { useContext, useId, useState } from 'preact/hooks';
import type { Blocked, Way } from '../../../src/core/ways.ts';
import { openDialog } from './dialogs.tsx';
import { fieldsOf, isRetry, labelOf, type RetryFields, TakeWay } from './ways.ts';

interface WayQuestionProps {
  message: string;
  ways: readonly Way[];
  choose(fields: RetryFields): void;
  close(): void;
}

function WayQuestion({ message, ways, choose, close }: WayQuestionProps): VNode {
  const id = useId();
  const take = useContext(TakeWay);
  const go = (way: Way): void => {
    if (isRetry(way)) choose(fieldsOf(way));
    else {
      close();
      void take(way);
    }
  };
  const naming = ways.filter(isRetry).find((way) => way.kind === 'name' || way.kind === 'restore-as');
  const [name, setName] = useState(naming?.kind === 'name' ? naming.suggestion : '');
  const submit = (event: Event): void => {
    event.preventDefault();
    if (naming) choose(fieldsOf(naming, name.trim()));
  };
  return (
    <form class="stack" onSubmit={submit}>
      <p class="question">{message}</p>
      {naming && (
        <div class="field">
          <label for={id}>Name</label>
          <input
            id={id}
            required
            pattern=".*\S.*"
            autocomplete="off"
            spellcheck={false}
            value={name}
            onInput={(event) => setName(event.currentTarget.value)}
          />
        </div>
      )}
      <div class="dialog-foot ways">
        <button type="button" class="button" onClick={close}>
          Cancel
        </button>
        {ways.map((way) =>
          way === naming ? (
            <button key={way.kind} type="submit" class="button primary">
              {labelOf(way)}
            </button>
          ) : (
            <button key={labelOf(way)} type="button" class="button" onClick={() => go(way)}>
              {labelOf(way)}
            </button>
          ),
        )}
      </div>
    </form>
  );
}

/** What the user adds to a request that was blocked. Undefined where they give it up. */
export async function askForWay({ message, ways }: Blocked): Promise<RetryFields | undefined> {
  let chosen: RetryFields | undefined;
  await openDialog(
    'Your choice is needed',
    (close) => {
      const choose = (fields: RetryFields): void => {
        chosen = fields;
        close();
      };
      return <WayQuestion message={message} ways={ways} choose={choose} close={close} />;
    },
    'narrow',
  );
  return chosen;
}
