import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../src/core/errors.ts';
import { changes, type InputOf, type OutputOf, type Reads, Unavailable, unlockedRequest } from './requests.ts';
import { queryString } from './route.ts';

export const LIVE_MS = 1200;
const CALM_MS = 4000;

export interface ReadState<T> {
  /** The latest good answer, kept while a later one fails or is on its way. */
  data?: T;
  error?: string;
}

/** Calls `load` now, after each action and at a pace, but never while the tab is hidden. Returns how to stop. */
function poll<T>(load: () => Promise<T>, everyMs: number, tell: (reading: ReadState<T>) => void): () => void {
  let timer: number | undefined;
  let latest = 0;
  const step = async (): Promise<void> => {
    clearTimeout(timer);
    const turn = ++latest;
    const reading = await load().then(
      (data) => ({ data, error: undefined }),
      (error) => (error instanceof Unavailable ? {} : { error: messageOf(error) }),
    );
    if (turn !== latest) return;
    tell(reading);
    timer = window.setTimeout(stepIfVisible, everyMs);
  };
  const stepIfVisible = (): unknown => document.hidden || step();
  const unsubscribe = changes.subscribe(step);
  document.addEventListener('visibilitychange', stepIfVisible);
  void step();
  return () => {
    latest++;
    clearTimeout(timer);
    unsubscribe();
    document.removeEventListener('visibilitychange', stepIfVisible);
  };
}

/** What was read for an earlier path is never given as this one's. */
export function usePolled<T>(
  path: string,
  request: (path: string) => Promise<T>,
  everyMs: number,
  cue?: string,
): ReadState<T> {
  const [reading, setReading] = useState<ReadState<T> & { path?: string }>({});
  const update = (next: ReadState<T>): void =>
    setReading((last) => ({ ...(last.path === path && last), ...next, path }));
  useEffect(() => poll(() => request(path), everyMs, update), [path, request, everyMs, cue]);
  return reading.path === path ? reading : {};
}

/** Leaves the earlier answer up until the next one comes, where a change of filter should not empty the page. */
export function useLatest<T>(reading: ReadState<T>): ReadState<T> {
  const latest = useRef(reading);
  if (reading.data !== undefined) latest.current = reading;
  return { ...reading, data: latest.current.data };
}

/** `cue` is any text whose change is a reason to read again at once. */
export function useRead<Name extends keyof Reads>(
  name: Name,
  query: InputOf<Reads[Name]> & object,
  everyMs = CALM_MS,
  cue?: string,
): ReadState<OutputOf<Reads[Name]>> {
  return usePolled(`/api/${name}${queryString(query)}`, unlockedRequest<OutputOf<Reads[Name]>>, everyMs, cue);
}
