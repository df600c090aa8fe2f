import type { Cause, Symptom } from './diagnosis.ts';
import { codeOf, messageOf, UserError } from './errors.ts';

/** We cannot launch an entry, and know why. */
export class LaunchError extends UserError {
  constructor(
    message: string,
    readonly fault: { cause: Cause; fix: string },
  ) {
    super(message);
  }
}

/** What was thrown before any server ran. Our own errors say what they know, and the system's are left to the rules. */
export function symptomOf(error: unknown): Symptom {
  const message = messageOf(error);
  if (!(error instanceof UserError)) return { spawnError: { code: codeOf(error), message } };
  return { launchError: { message, ...(error instanceof LaunchError && error.fault) } };
}
