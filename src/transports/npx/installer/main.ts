// The program that sees an install through on Windows. It reads its task from stdin, and prints how npm ended.
import { rmSync, utimesSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { connectProcess } from '../../../../supervisor/process/connect.ts';
import { runToEnd } from '../../../../supervisor/process/run-to-end.ts';
import { attempt } from '../../../core/attempt.ts';
import { type InstallTask, MAX_INSTALL_SECONDS } from './task.ts';

async function install(): Promise<void> {
  const { launch, marker } = (await json(process.stdin)) as InstallTask;
  setInterval(() => attempt(() => utimesSync(marker, new Date(), new Date())), 1000);
  const symptom = await runToEnd(connectProcess(launch), AbortSignal.timeout(MAX_INSTALL_SECONDS * 1000));
  attempt(() => rmSync(marker));
  // The relay may be gone.
  await new Promise((resolve) => process.stdout.on('error', resolve).write(JSON.stringify(symptom), resolve));
}

void install().finally(() => process.exit());
