import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, fstatSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { exitOf } from '../../../../supervisor/process/child.ts';
import type { Symptom } from '../../../core/diagnosis.ts';
import { type InstallTask, MAX_INSTALL_SECONDS } from './task.ts';

const STDERR_BYTES = 16 * 1024;

// Runs npx, keeps the marker fresh meanwhile, and at the end or at the time limit takes its whole group with it.
const INSTALLER = `marker=$1; shift
tool() { PATH=/usr/bin:/bin:$PATH "$@"; }
( n=0; while [ $n -lt ${MAX_INSTALL_SECONDS} ]; do tool touch -c "$marker"; tool sleep 1; n=$((n+1)); done
  kill -s KILL 0 ) &
"$@"; status=$?
tool rm -f "$marker"
trap '' TERM; kill -s TERM 0; exit $status`;

function tailOf(descriptor: number): string {
  const { size } = fstatSync(descriptor);
  const tail = Buffer.alloc(Math.min(size, STDERR_BYTES));
  readSync(descriptor, tail, 0, tail.length, size - tail.length);
  return tail.toString();
}

export async function installOnPosix({ launch, marker }: InstallTask, signal: AbortSignal): Promise<Symptom> {
  const { command, args, env, cwd } = launch;
  // A pipe would break when we leave. The file loses its name at once, as npm's output is not redacted.
  const output = openSync(marker, 'w+', 0o600);
  rmSync(marker);
  writeFileSync(marker, '', { mode: 0o600 });
  const argv = ['-c', INSTALLER, 'mcp-manager-install', marker, command, ...args];
  const installer = spawn('/bin/sh', argv, { env, cwd, detached: true, stdio: ['ignore', 'ignore', output] });
  try {
    const [exitCode, killedBy] = await once(installer, 'exit', { signal });
    return { ...exitOf(exitCode, killedBy), stderr: tailOf(output) };
  } finally {
    installer.unref();
    closeSync(output);
  }
}
