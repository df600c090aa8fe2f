import type { Symptom } from '../../core/diagnosis.ts';
import type { Connect } from '../../protocol/upstream.ts';

/** Tells how a start went, before the listener hears: undefined at the first message, or else how the server ended. */
export function observed(connect: Connect, report: (failure: Symptom | undefined) => void): Connect {
  return (listener) => {
    let spoke = false;
    return connect({
      ...listener,
      messages(messages) {
        if (!spoke) report(undefined);
        spoke = true;
        listener.messages(messages);
      },
      ended(symptom, unprocessed) {
        if (!spoke) report(symptom);
        listener.ended(symptom, unprocessed);
      },
    });
  };
}
