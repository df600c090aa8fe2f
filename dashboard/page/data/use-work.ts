import { useState } from 'preact/hooks';
import { messageOf } from '../../../src/core/errors.ts';
import { ConsentDeclined } from './requests.ts';

export interface Work {
  isBusy: boolean;
  /** Does nothing while earlier work is under way. */
  start(work: () => unknown): Promise<void>;
}

export function useWork(onFailure: (message: string) => void): Work {
  const [isBusy, setBusy] = useState(false);
  const start = async (work: () => unknown): Promise<void> => {
    if (isBusy) return;
    setBusy(true);
    try {
      await work();
    } catch (error) {
      if (!(error instanceof ConsentDeclined)) onFailure(messageOf(error));
    } finally {
      setBusy(false);
    }
  };
  return { isBusy, start };
}
