import { execFileSync } from 'node:child_process';
import { execa } from 'execa';
import { bin } from '../../support/sandbox.js';

export const MIB = 1024 * 1024;

// The cap is RLIMIT_DATA, which counts buffers as well as the heap. Node needs about 100 MiB of it to start.
// Newer versions also reserve room for code, which counts though it is never touched.
const atStart = execFileSync(process.execPath, ['-p', "fs.readFileSync('/proc/self/status', 'utf8')"]);
const reservedMib = Math.max(0, Math.ceil(/VmData:\s*(\d+)/.exec(atStart)[1] / 1024) - 100);
const capOf = (mebibytes) => `--data=${(mebibytes + reservedMib) * MIB}:`;

/** Caps a running process, but not the children that it already has. */
export function capMemory({ pid }, mebibytes) {
  execFileSync('prlimit', [`--pid=${pid}`, capOf(mebibytes)]);
}

/** Runs the built command under a cap. */
export function cappedCli({ cwd, env }, mebibytes, args) {
  return execa('prlimit', [capOf(mebibytes), process.execPath, bin, ...args], {
    cwd,
    env,
    extendEnv: false,
    reject: false,
  });
}

/** The client's next answer, or how its relay died instead. */
export const outcome = (client, answer) => Promise.race([answer, client.exited]);
