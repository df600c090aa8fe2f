import type { Environment } from './servers.ts';

/** The machine as one user sees it. Services read it through this, never through `process`, so tests can inject one. */
export interface Machine {
  /** `isPage`: the dashboard's page asks, which has buttons where a terminal has commands. */
  caller?: { isPage?: boolean; client?: string };
  /** Nobody is looking, as behind a minimised page. Relays then say what they know, and check no server for it. */
  isPassive?: boolean;
  /** Our state folder. */
  stateDir: string;
  userHome: string;
  cwd: string;
  /** Other folders whose project files are read too, besides those that clients have on record. */
  projects?: readonly string[];
  env: Environment;
  platform: NodeJS.Platform;
  /** Stands in for `/` in the paths of clients' system files. */
  systemRoot?: string;
}
