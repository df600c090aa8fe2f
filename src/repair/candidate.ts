import type { Diagnosis } from '../core/diagnosis.ts';
import type { LaunchPatch, WrittenLaunch } from '../core/launch-patch.ts';
import type { Machine } from '../core/machine.ts';
import type { StdioLaunch } from '../core/servers.ts';
import type { FilePart } from '../files/parts.ts';
import type { KnownServer } from '../servers/load.ts';

/** A local server that fails, with the changes that have got it further so far. Unredacted. */
export interface FailingLaunch {
  machine: Machine;
  server: KnownServer;
  written: WrittenLaunch;
  /** As its client would start it. Undefined where a reference cannot be filled in. */
  launch: StdioLaunch | undefined;
  diagnosis: Diagnosis;
  /** The end of what it wrote to stderr, redacted. */
  output: string;
}

/** A change to a file of the server's. It enters the history, so that `undo` takes it back. */
export interface FileEdit {
  file: string;
  part?: FilePart;
  edit(text: string): string;
}

/** A change outside the entry, such as to a file's mode or to npm's cache. */
export interface Effect {
  /** What the user agrees to, as a line that names each file or process. */
  description: string;
  edits?: FileEdit[];
  /** For what no `undo` need bring back. Resolves to what takes it back after a failed trial. */
  apply?(): Promise<() => Promise<void>>;
}

/** One thing to try. It is kept only if the server then answers. */
export interface Candidate {
  /** A stable name for programs, such as `program-elsewhere`. */
  kind: string;
  /** An order in one sentence, such as "Start it with /opt/homebrew/bin/uvx." */
  summary: string;
  patch?: LaunchPatch;
  effect?: Effect;
  /** Variables whose values the user is asked for, and that are then set in the entry. */
  needs?: readonly string[];
}

/** Gives its candidates, the likeliest first. It changes nothing, and starts no server. */
export type Finder = (failing: FailingLaunch) => Candidate[] | Promise<Candidate[]>;
