import type { StdioLaunch } from '../../core/servers.ts';
import type { ServiceProbe } from '../probe.ts';

/** What a keeper reads from its stdin, where no other process can see the secrets in it. */
export interface KeeperJob {
  /** The state folder. A relay of an earlier release may start this keeper, so the key stays. */
  home: string;
  name: string;
  launch: StdioLaunch;
  probe: ServiceProbe;
  fingerprint: string;
  timeoutMs: number;
  cause: string;
  askedAt: number;
}

/** The one line that a keeper writes to its stdout. Without `failure`, the service is up. */
export interface KeeperResult {
  failure?: string;
  /** The end of the service's output. */
  output?: string;
}
