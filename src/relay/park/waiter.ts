import { spawnSync } from 'node:child_process';
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../core/attempt.ts';
import { ONE_ARENA } from '../../system/allocator.ts';
import { bundleFile, installRoot, mainScript } from '../../system/bundles.ts';
import { loadExec } from '../../system/exec.ts';
import { encode, type HeldBundles, SAVED_VARIABLE } from './handover.ts';

/** Never from PATH, which a project can set. */
const PERL = '/usr/bin/perl';
/** How often the files are looked at, for a relay that was watching them. */
const POLL_SECONDS = 10;

export interface WaiterOrders {
  saved: object;
  /** The relay's own arguments, which follow `run`. */
  argv: readonly string[];
  bundles: HeldBundles;
  control: { file: string; listener: number };
  /** Further descriptors on which input wakes the relay. */
  inputs: number[];
  /** Replies that it can give on the control socket itself, by operation. */
  replies: Record<string, string>;
  /** The config, and the files that decide whether an override may run, as those replies knew them. */
  files: { file: string; stats: Stats | undefined }[];
  /** Whether a change to one wakes the relay though nobody asks. */
  polls: boolean;
}

/** Runs the relay's bundle from a descriptor. Its arguments are the waiter's name, that descriptor and the relay's own. */
function loader(): string {
  const file = JSON.stringify(bundleFile('relay'));
  return `const bundle = {};
    eval(fs.readFileSync(+process.argv[2], 'utf8'))(bundle, require, ${file}, path.dirname(${file}));
    void bundle.exports.runRelayCommand(process.argv.slice(3));`.replace(/\s+/g, ' ');
}

/** Perl knows a file's times to the second. */
function coarseStamp(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${Math.floor(stats.ctimeMs / 1000)}` : '';
}

/**
 * Checks that this process can become the waiter and come back, and returns the function that does it. That returns
 * only by throwing, as for a session too large for the environment.
 */
export function prepareWaiter(): ((orders: WaiterOrders) => never) | undefined {
  const script = join(installRoot(), 'dist', 'mcp-manager-waiter.pl');
  const exec = attempt(loadExec);
  if (!exec || spawnSync(PERL, ['-c', script], { env: {}, stdio: 'ignore' }).status !== 0) return undefined;

  return ({ saved, argv, bundles, control, inputs, replies, files, polls }) => {
    const descriptors = [control.listener, bundles.relay, bundles.workload, ...inputs];
    // Behind an underscore, a variable meant for the server means nothing to Perl, and macOS does not drop it.
    const passedOn = Object.entries({
      [ONE_ARENA.name]: ONE_ARENA.value,
      ...process.env,
      [SAVED_VARIABLE]: encode(saved),
    });
    const env = {
      ...Object.fromEntries(passedOn.map(([name, value]) => [`_${name}`, value])),
      ...Object.fromEntries(Object.entries(replies).map(([operation, reply]) => [`REPLY_${operation}`, reply])),
      DESCRIPTORS: descriptors.join(' '),
      SOCKET: control.file,
      ...Object.fromEntries(files.map(({ file, stats }, at) => [`FILE_${at}`, `${coarseStamp(stats)}:${file}`])),
      POLL_SECONDS: String(polls ? POLL_SECONDS : 0),
      RELAY_BUNDLE: bundleFile('relay'),
      LOADER: loader(),
      RUN_ARGUMENT_COUNT: String(argv.length),
    };
    return exec([PERL, script, process.execPath, ...process.execArgv, mainScript(), 'run', ...argv], env, descriptors);
  };
}
