import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../src/core/errors.ts';
import { type Actions, act, type InputOf, type OutputOf } from '../data/requests.ts';

export type CallState =
  | { step: 'running' }
  | { step: 'answered'; result: OutputOf<Actions['call']>; isSeparate: boolean }
  | { step: 'failed'; message: string; ms: number }
  | { step: 'cancelled'; ms: number };

interface ToolCall {
  state: CallState | undefined;
  start(request: InputOf<Actions['call']>): Promise<void>;
  cancel(): void;
}

/** One call at a time. The manager cancels it when its request is dropped, as it also is when the dialog closes. */
export function useCall(): ToolCall {
  const [state, setState] = useState<CallState>();
  const running = useRef<AbortController>(null);
  const cancel = (): void => running.current?.abort();
  useEffect(() => cancel, []);
  const start: ToolCall['start'] = async (request) => {
    if (running.current) return;
    running.current = new AbortController();
    const { signal } = running.current;
    const startedAt = performance.now();
    setState({ step: 'running' });
    try {
      setState({
        step: 'answered',
        isSeparate: request.relay === undefined,
        result: await act('call', request, [], signal),
      });
    } catch (error) {
      const ms = performance.now() - startedAt;
      setState(signal.aborted ? { step: 'cancelled', ms } : { step: 'failed', message: messageOf(error), ms });
    } finally {
      running.current = null;
    }
  };
  return { state, start, cancel };
}
