import { connectProcess } from '../../../supervisor/process/connect.ts';
import { runToEnd } from '../../../supervisor/process/run-to-end.ts';
import type { Failure } from '../../core/diagnosis.ts';
import { UserError } from '../../core/errors.ts';
import type { Environment } from '../../core/servers.ts';

const STEP_LIMIT_MS = 600_000;

/** A package that is ready to be started. */
export interface Installed {
  version: string | null;
  command: string;
  /** What goes before the user's own arguments. */
  args: string[];
}

/** Where and how a package is installed. */
export interface RunFolder {
  /** The throwaway folder. */
  folder: string;
  /** For steps that run none of the package's code. */
  userEnv: Environment;
  /** What the package's own code may see. */
  allowed: Environment;
  signal?: AbortSignal;
  progress(message: string): void;
}

export class StepFailure extends UserError {
  constructor(readonly failure: Failure) {
    super(`${failure.command} failed.`);
  }
}

/** Runs an installer to its end, and then ends whatever it left running. Resolves to its stderr. */
export async function runStep(command: string, args: string[], env: Environment, where: RunFolder): Promise<string> {
  const { folder: cwd, signal } = where;
  const step = { command, args, cwd, env };
  signal?.throwIfAborted();
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), STEP_LIMIT_MS);
  const giveUp = signal ? AbortSignal.any([signal, limit.signal]) : limit.signal;
  const symptom = await runToEnd(connectProcess({ transport: 'stdio', ...step }, 'all'), giveUp);
  clearTimeout(timer);
  signal?.throwIfAborted();
  if (symptom.exitCode === 0) return symptom.stderr ?? '';
  throw new StepFailure({ ...step, ...symptom, phase: 'startup', firstRun: true });
}

/** Which of a package's commands to run, by the rule that npx and uvx follow. */
export function chooseCommand(commands: ReadonlyMap<string, string>, usual: string, given?: string): string {
  const [only, another] = new Set(commands.values());
  const chosen = commands.get(given ?? usual) ?? (given === undefined && another === undefined ? only : undefined);
  if (chosen !== undefined) return chosen;
  if (commands.size === 0) throw new UserError('The package has no command to run, so it is no server by itself.');
  throw new UserError(
    `The package has no command "${given ?? usual}". It has: ${[...commands.keys()].join(', ')}. ` +
      'Name one as in "inspect -- npx --package PACKAGE COMMAND" or "inspect -- uvx --from PACKAGE COMMAND".',
  );
}
