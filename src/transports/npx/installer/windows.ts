import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { parse } from 'node:path';
import type { Symptom } from '../../../core/diagnosis.ts';
import { FOR_OUR_NODE, withVariables } from '../../../core/environment.ts';
import { bundleFile } from '../../../system/bundles.ts';
import type { InstallTask } from './task.ts';

/**
 * Only a detached process outlives us, and a detached npm would open a window for each install script. So a program of
 * ours is detached, and runs npm with a hidden console. Rejects where that program gives no answer.
 */
export async function installOnWindows(task: InstallTask, signal: AbortSignal): Promise<Symptom> {
  writeFileSync(task.marker, '');
  const installer = spawn(process.execPath, [bundleFile('npx-installer')], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: withVariables(process.env, FOR_OUR_NODE),
    cwd: parse(process.execPath).root,
    detached: true,
    windowsHide: true,
  });
  let answer = '';
  installer.stdout.setEncoding('utf8').on('data', (text: string) => {
    answer += text;
  });
  installer.stdin.on('error', () => {}).end(JSON.stringify(task));
  try {
    await once(installer, 'close', { signal });
    return JSON.parse(answer);
  } finally {
    installer.stdout.destroy();
    installer.unref();
  }
}
