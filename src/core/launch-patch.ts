/** What starts a local server, as its entry spells it: with the references of its client, or ours, not filled in. */
export interface WrittenLaunch {
  command: string;
  args: readonly string[];
  env: Readonly<Record<string, string>>;
  cwd: string | null;
}

/** A change to that. Absent fields stay, `env` merges by name, and null removes. */
export interface LaunchPatch {
  command?: string;
  args?: readonly string[];
  env?: Readonly<Record<string, string | null>>;
  cwd?: string | null;
  /** Keys of a client's entry that the client ignores, as where variables stood under a wrong one. */
  dropKeys?: readonly string[];
}

export function patched(written: WrittenLaunch, patch: LaunchPatch): WrittenLaunch {
  const { command = written.command, args = written.args, cwd = written.cwd } = patch;
  const variables = Object.entries({ ...written.env, ...patch.env });
  const env = Object.fromEntries(variables.flatMap(([name, value]) => (value === null ? [] : [[name, value]])));
  return { command, args, env, cwd };
}

/** One patch that does both, in order. */
export function joined(first: LaunchPatch, second: LaunchPatch): LaunchPatch {
  const dropKeys = [...(first.dropKeys ?? []), ...(second.dropKeys ?? [])];
  return { ...first, ...second, env: { ...first.env, ...second.env }, dropKeys };
}
