import type { StdioLaunch } from '../../core/servers.ts';
import type { Probe } from '../probe.ts';

/** What a keeper reads from its stdin, where no other process can see the secrets in it. */
export interface Job {
  home: string;
  name: string;
  launch: StdioLaunch;
  probe: Probe;
  fingerprint: string;
  timeoutMs: number;
  cause: string;
  askedAt: number;
}

/** The one line that a keeper writes to its stdout. Without `failure`, the service is up. */
export interface Verdict {
  failure?: string;
  /** The end of the service's output. */
  output?: string;
}
