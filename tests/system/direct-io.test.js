import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { readDirectly, writeDirectly } from '../../src/system/direct-io.ts';

function start(script) {
  const child = spawn(process.execPath, ['-e', script]);
  onTestFinished(() => child.kill());
  writeDirectly(child.stdin);
  readDirectly(child.stdout);
  return child;
}

test('bytes keep their order through full pipes and pauses, and none comes during a pause', async () => {
  const { stdin, stdout } = start('process.stdin.pipe(process.stdout)');
  const got = [];
  let whilePaused = 0;
  stdout.on('data', (chunk) => {
    whilePaused += Number(stdout.isPaused());
    if (got.push(chunk) % 3 > 0) return;
    stdout.pause();
    setTimeout(() => stdout.resume(), 1);
  });
  const sizes = [1, 50_001, 700, 65_536, 60_000, 60_000, 60_000, 60_000, 70_000];
  const sent = Array.from({ length: 90 }, (_, index) => randomBytes(sizes[index % sizes.length]));
  let waits = 0;
  for (const chunk of sent) if (!stdin.write(chunk)) await once(stdin, 'drain').then(() => waits++);
  stdin.end();
  await once(stdout, 'end');
  expect(Buffer.concat(got).equals(Buffer.concat(sent))).toBe(true);
  expect(whilePaused).toBe(0);
  expect(waits).toBeGreaterThan(0);
});

test('a write to a pipe without a reader fails the stream at once', { tags: 'posix' }, async () => {
  const { stdin, stdout } = start(`fs.closeSync(0); console.log('closed'); setTimeout(() => {}, 60_000)`);
  await once(stdout, 'data');
  stdin.on('error', () => {}).write(Buffer.from('x'));
  expect(stdin.errored?.code).toBe('EPIPE');
});
