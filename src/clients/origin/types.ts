import type { ConfiguredServer } from '../../core/client-entries.ts';
import type { Machine } from '../../core/machine.ts';
import type { RunArguments } from '../../core/run-arguments.ts';
import type { Environment } from '../../core/servers.ts';

/** All that a client gives a relay when it starts one. */
export interface RelayStart {
  run: RunArguments;
  env: Environment;
  cwd: string;
}

/** A relay as its client started it. The machine's `cwd` is the client's project. */
export interface StartedRelay {
  machine: Machine;
  start: RelayStart;
  /** The client's own environment, where the system shows it. */
  parentEnv: Environment | undefined;
}

export interface LookupRequest extends StartedRelay {
  /** The client's files as they were at the relay's launch, or the entry that an earlier lookup found in them. */
  known: { files: ReadonlyMap<string, Uint8Array> } | { origin: ConfiguredServer };
}

export interface LookupResult {
  /** The entry as it was at the relay's launch. */
  origin?: ConfiguredServer;
  /** How the client would start the relay now. */
  start?: RelayStart;
  /** Why there is no `start`, where the user may expect one. */
  notFollowed?: string;
  /** For an override: why its client would not run the project's entry. */
  withheld?: string;
  /** For an override: the files on which that depends. */
  deciding?: string[];
}
