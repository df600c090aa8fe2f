import { spawn } from 'node:child_process';
import { json } from 'node:stream/consumers';
import { messageOf } from '../../core/errors.ts';
import type { KeeperJob, KeeperResult } from './job.ts';

// A keeper starts one service and stays to keep its log. It forks twice, so that the service descends from no client:
// whoever ends a relay's tree of processes must not find it there.

function forkAgain(): void {
  const keeper = spawn(process.execPath, [...process.argv.slice(1), 'keep'], {
    stdio: ['pipe', 'inherit', 'ignore'],
    detached: true,
    windowsHide: true,
  });
  keeper.unref();
  process.stdin.pipe(keeper.stdin);
}

async function keep(): Promise<void> {
  const { bringUp } = await import('./bring-up.ts');
  const job = (await json(process.stdin)) as KeeperJob;
  const result = await bringUp(job).catch((error): KeeperResult => ({ failure: messageOf(error) }));
  // Whoever asked may have left.
  process.stdout.on('error', () => {}).write(`${JSON.stringify(result)}\n`);
}

if (process.argv[2] === 'keep') void keep();
else forkAgain();
