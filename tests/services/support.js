import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { hostProcesses } from '../../src/system/processes/host-processes.ts';
import { freePort } from '../support/free-port.js';
import { sandbox } from '../support/sandbox.js';

export const program = fileURLToPath(new URL('program.js', import.meta.url));

export async function isRunning(pid) {
  return (await hostProcesses(process.platform)).some((process) => process.pid === pid);
}

/** A process that the user started, ended after the test. */
export function usersOwn(command, args, options) {
  const child = execa(command, args, { reject: false, ...options });
  onTestFinished(async () => {
    child.kill();
    await child;
  });
  return child;
}

/** A sandbox whose services are stopped after the test. */
export function serviceBox() {
  const box = sandbox();
  const journal = join(box.userHome, 'journal');
  const declared = new Set();
  onTestFinished(async () => {
    for (const name of declared) await box.cli(['services', 'stop', name]);
  });
  return {
    ...box,
    /** An entry for the test program, on a free port. */
    async service(...flags) {
      const port = await freePort();
      const start = { command: process.execPath, args: [program, String(port), journal, ...flags] };
      return { start, probe: { http: `http://127.0.0.1:${port}/` } };
    },
    declare(services, rest) {
      for (const name of Object.keys(services)) declared.add(name);
      box.configure({ services, ...rest });
    },
    journal() {
      const lines = existsSync(journal) ? readFileSync(journal, 'utf8').trim().split('\n') : [];
      return lines.map((line) => line.split(' ')).map(([event, port, pid]) => ({ event, port, pid: Number(pid) }));
    },
    async report(name) {
      const { stdout } = await box.cli(['services', 'list', '--json']);
      return JSON.parse(stdout).services.find((service) => service.name === name);
    },
  };
}
