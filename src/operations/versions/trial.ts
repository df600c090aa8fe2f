import type { Diagnosis } from '../../core/diagnosis.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import type { ToolDefinition } from '../../core/servers.ts';
import { isTool } from '../../core/servers.ts';
import { probeLaunch } from '../../mcp-client/probe/launch.ts';
import type { Context } from '../../servers/context.ts';
import { isDirect, loggedName } from '../../servers/load.ts';
import { reuseInstall } from '../../transports/versions/reuse.ts';
import { withRelease } from '../../versions/held.ts';
import type { ProbeLimits } from '../diagnosis/probe.ts';
import type { PackageEntry } from './entries.ts';
import type { Move } from './moves.ts';

/** One version of an entry, started beside the client's copy. */
interface VersionTrial {
  version: string;
  /** Unredacted. Null where it did not list them. */
  tools: ToolDefinition[] | null;
  diagnosis: Diagnosis | null;
}

export interface TriedMove {
  move: Move;
  before: VersionTrial | undefined;
  after: VersionTrial;
}

interface TrialOptions extends ProbeLimits {
  redactor: Redactor;
}

/** An exact version has a folder of its own in npx's and uv's caches, so the one in use is not touched. */
async function tryVersion(
  context: Context,
  entry: PackageEntry,
  version: string,
  packages: string[] | undefined,
  options: TrialOptions,
): Promise<VersionTrial> {
  const { server, called, launch } = entry;
  const { progress, signal } = context;
  progress(`Trying ${called.name} ${version}`);
  await reuseInstall(entry, loggedName(server), version);
  const subject = { name: server.name, client: server.descriptor, supervised: !isDirect(server) };
  const { report, definitions } = await probeLaunch(
    context,
    { ...launch, args: withRelease(called, launch.args, version, packages) },
    { ...subject, ...options, isTrial: true, progress, signal },
  );
  return { version, tools: definitions?.filter(isTool) ?? null, diagnosis: report.diagnosis };
}

/** One at a time, as two copies of a server would fight over its port or its lock. Entries that are alike share a trial. */
export async function tryMoves(context: Context, moves: readonly Move[], options: TrialOptions): Promise<TriedMove[]> {
  const done = new Map<string, VersionTrial>();
  const once = async (entry: PackageEntry, version: string, packages?: string[]): Promise<VersionTrial> => {
    const { configured, definition } = entry.server;
    const { command, args } = entry.launch;
    const key = JSON.stringify([version, packages, command, args, configured?.env, configured?.cwd, definition]);
    const result = done.get(key) ?? (await tryVersion(context, entry, version, packages, options));
    done.set(key, result);
    return result;
  };
  const tried: TriedMove[] = [];
  for (const move of moves) {
    const { entry, from, to, packages } = move;
    const after = await once(entry, to, packages.to);
    tried.push({ move, after, before: from === null ? undefined : await once(entry, from, packages.from) });
  }
  return tried;
}

export const failsAlike = ({ move, before, after }: TriedMove): boolean =>
  move.from !== move.to && after.diagnosis !== null && before?.diagnosis?.cause === after.diagnosis.cause;

/** The client's copy holds a port or a lock, so no version can start beside it. */
export const isUntriable = (tried: TriedMove): boolean =>
  failsAlike(tried) && tried.after.diagnosis?.cause === 'resource-in-use';
