// The script that entries name on Windows. It is copied into the state folder, with a call of `launch` appended.
import { existsSync } from 'node:fs';
import { CANNOT_RUN, RUNS_UNSUPERVISED } from '../messages.ts';

export interface WindowsLauncherFacts {
  /** The runtime copy's main script. */
  main: string;
  /** Passed on, since an entry may set USERPROFILE for its server. */
  stateDir: string;
}

/** The server's own command follows `--`, and works without us. */
async function runUnsupervised(args: readonly string[]): Promise<void> {
  const [command, ...rest] = args[0] === 'run' && args.includes('--') ? args.slice(args.indexOf('--') + 1) : [];
  console.error(command ? RUNS_UNSUPERVISED : CANNOT_RUN);
  process.exitCode = 127;
  if (!command) return;
  const { default: spawn } = await import('cross-spawn');
  const { MCP_MANAGER_NODE_OPTIONS: NODE_OPTIONS, ...env } = process.env;
  spawn(command, rest, { stdio: 'inherit', env: { NODE_OPTIONS, ...env } })
    .on('error', ({ message }) => console.error(message))
    .on('exit', (code) => process.exit(code ?? 1));
}

export function launch({ main, stateDir }: WindowsLauncherFacts): void {
  const args = process.argv.slice(2);
  if (!existsSync(main)) return void runUnsupervised(args);
  // Our command line does not say which runtime must not be deleted under us, so this does.
  process.env.MCP_MANAGER_RUNTIME = main;
  process.argv = [process.execPath, main, '--home', stateDir, ...args];
  require(main);
}
