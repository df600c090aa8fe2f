import { redactorFor } from '../config/secrets-redactor.ts';
import type { Redactor } from '../core/redaction/redactor.ts';
import type { StdioLaunch } from '../core/servers.ts';
import type { ServiceHost } from './definition.ts';

/** For what a service's command prints. */
export function redactorOf(launch: StdioLaunch, host: ServiceHost): Redactor {
  const redactor = redactorFor(host);
  redactor.learnFrom(launch);
  return redactor;
}
