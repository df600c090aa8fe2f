import type { ProcessSample } from '../../src/protocol/upstream.ts';
import type { ProcessDetails, ProcessRow } from '../../src/system/processes/row.ts';

/** Programs that only start the server and wait for it. npm renames itself after its arguments. */
const LAUNCHER =
  /^(?:(?:ba|da|z|k)?sh|np[mx]|pnpm|pnpx|yarn|bunx|uvx?|pipx|poetry|pdm|hatch|conda|mise|go|op|doppler|timeout|cmd)(?:$| |\.exe$)/;

/** The process that we started, and through any launchers the server itself. What the server starts is not among them. */
function ownProcesses(root: number, tree: readonly ProcessRow[]): ProcessRow[] {
  const own = tree.filter(({ pid }) => pid === root);
  for (const { pid, name } of own) {
    const children = tree.filter(({ parent }) => parent === pid);
    if (LAUNCHER.test(name) && children.length === 1) own.push(...children);
  }
  return own;
}

export function sampleOf(root: number, tree: readonly ProcessRow[], details: ProcessDetails): ProcessSample {
  const own = ownProcesses(root, tree);
  const suspended = own.some((row) => row.suspended);
  // The helpers of a stopped server may run on, but that brings no answer nearer.
  const counted = suspended ? own : tree;
  const { ioCalls } = details;
  const total = (of: (row: ProcessRow) => number): number => counted.reduce((sum, row) => sum + of(row), 0);
  return {
    suspended,
    work: total(({ pid, cpuTime }) => pid + cpuTime + details.ioBytes(pid)) + Number(suspended),
    counts: ioCalls && { cpuTime: total(({ cpuTime }) => cpuTime), ioCalls: total(({ pid }) => ioCalls(pid)) },
  };
}
