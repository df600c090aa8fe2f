/** A repair of something other than a server's own command: a client's file, a process, or our launcher. */
export interface SetupRepair {
  /** A stable name for programs, such as `stray-comma`. */
  kind: string;
  /** The servers that it is for. Empty where it is for none in particular. */
  names: readonly string[];
  client: string | null;
  /** An order in one sentence. It names each process that would be ended. */
  summary: string;
  /** Redacted. Empty where no file changes. */
  diff: string;
  /** Makes the change and checks that it holds. Throws a UserError that says why not. Resolves to what is left to do. */
  apply(): Promise<string | undefined>;
}
