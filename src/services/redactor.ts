import { redactorFor } from '../config/secrets-redactor.ts';
import type { Redactor } from '../core/redaction/redactor.ts';
import type { StdioLaunch } from '../core/servers.ts';
import type { Surroundings } from './definition.ts';

/** For what a service's command prints. */
export function redactorOf(launch: StdioLaunch, surroundings: Surroundings): Redactor {
  const redactor = redactorFor(surroundings);
  redactor.learnFrom(launch);
  return redactor;
}
