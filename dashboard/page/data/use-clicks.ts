import { useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../src/core/errors.ts';
import { ConsentDeclined } from './requests.ts';

export interface Clicks<Value> {
  /** What a box shows: the click that is being saved, or else `saved`. */
  shown(key: string, saved: Value): Value;
  /** Shows `value` in these boxes at once, and saves it in its turn. `work` resolves with whether it did. */
  save(keys: readonly string[], value: Value, work: () => Promise<boolean>): void;
}

interface Click<Value> {
  value: Value;
  /** The reading that was on screen when the save ended. The next one holds the click. */
  savedDuring?: object;
}

/** For boxes that show `reading`, and are saved one by one as they are clicked. */
export function useClicks<Value>(reading: object, onFailure: (message: string) => void): Clicks<Value> {
  const [clicks] = useState(() => new Map<string, Click<Value>>());
  const [, redraw] = useState({});
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  const onScreen = useRef(reading);
  onScreen.current = reading;
  return {
    shown(key, saved) {
      const { value = saved, savedDuring = reading } = clicks.get(key) ?? {};
      return savedDuring === reading ? value : saved;
    },
    save(keys, value, work) {
      const click: Click<Value> = { value };
      for (const key of keys) clicks.set(key, click);
      redraw({});
      queue.current = queue.current
        .then(work)
        .catch((error) => (error instanceof ConsentDeclined ? undefined : onFailure(messageOf(error))))
        .then((isSaved) => {
          if (isSaved) click.savedDuring = onScreen.current;
          else for (const key of keys) if (clicks.get(key) === click) clicks.delete(key);
          redraw({});
        });
    },
  };
}
