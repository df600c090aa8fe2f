import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { basename } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { macReader } from '../../src/system/processes/macos.ts';
import { runQuietly } from '../../src/system/run.ts';
import { sampleOf } from '../../supervisor/process/sample.ts';
import { psLine } from '../support/macos.js';

// Recorded: five lines of `ps axu` on macOS 10.14.6, from the samples of Kelly Brazil's jc (MIT licence,
// github.com/kellyjonbrazil/jc). No recording with our columns was found, so their cells are put in our order.
// Every other sample in this file is composed from Apple's format strings.
const RECORDED = `\
root                 1   0.0  0.1  4373320  21308   ??  Ss   12:09PM   1:08.19 /sbin/launchd
_hidd              112   1.7  0.1  4382500   9940   ??  Ss   12:10PM   2:47.17 /usr/libexec/hidd
_netbios           452   0.0  0.1  4351864   9140   ??  SNs  12:10PM   0:00.19 /usr/sbin/netbiosd
kbrazil           1043   0.0  0.0        0      0   ??  Z    12:10PM   0:00.00 (uname)
kbrazil          23999   0.0  0.0  4368704   4992   ??  S     1:12PM   0:00.03 /System/Library/CoreServices/AirPort Base Station Agent.app/Contents/MacOS/AirPort Base Station Agent --launchd`;

const tableOf = (...rows) => macReader(async () => rows.map(psLine).join('\n')).readTable();

test('recorded states, times, sizes and command lines are read, and a zombie is left out', async () => {
  const rows = RECORDED.split('\n').map((line) => {
    const [, pid, cpu, , , rss, , state, , time, ...words] = line.split(/ +/);
    const args = words.join(' ');
    return { pid, cpu, rss, state, time, args, name: basename(args) };
  });
  expect(await tableOf(...rows)).toMatchObject([
    { pid: 1, name: 'launchd', session: 1, cpuTime: 68.19, memoryBytes: 21_819_392 },
    { pid: 112, cpuPercent: 1.7, suspended: false },
    { pid: 452, session: 452, commandLine: '/usr/sbin/netbiosd' },
    { pid: 23999, name: 'AirPort Base Sta', commandLine: expect.stringMatching(/^\/System\/.* Agent --launchd$/) },
  ]);
});

test.each([
  [
    { name: 'Python 3 1', args: 'python 1 2 3 S' },
    { name: 'Python 3 1', commandLine: 'python 1 2 3 S' },
  ],
  [
    { name: '微信网页版助手', args: '/Users/Zoë/微信' },
    { name: '微信网页版\uFFFD', commandLine: '/Users/Zoë/微信' },
  ],
  [{ name: 'sh', args: 'sh -c a\\012\\011b\\n' }, { commandLine: 'sh -c a\n\tb\\n' }],
  [{ name: 'node', args: 'node server.js' }, { name: 'node' }],
  [
    { name: 'node', args: '(node)', state: '?Es', rss: 0 },
    { name: 'node', session: 7 },
  ],
  [
    { time: '12345:06.50', rss: 36005824, cpu: '1203.4' },
    { cpuTime: 740_706.5, cpuPercent: 1203.4 },
  ],
  [{ state: 'TN+' }, { suspended: true }],
])('the row %j is read', async (row, expected) => {
  expect(await tableOf({ pid: 7, parent: 6, group: 5, ...row })).toMatchObject([
    { pid: 7, parent: 6, group: 5, ...expected },
  ]);
});

test('a stopped server under npx counts as stopped, though the system calls npm `node`', async () => {
  const table = await tableOf(
    { pid: 10, state: 'Ss', args: 'npm exec notes-server      ' },
    { pid: 11, parent: 10, group: 10, state: 'T', args: 'node /cache/.bin/notes-server' },
  );
  expect(sampleOf(10, table, macReader().details).suspended).toBe(true);
});

test('one run of ps gives the table, the command lines and the usage, in any time zone', async () => {
  vi.stubEnv('TZ', 'Asia/Tokyo');
  vi.setSystemTime('2026-12-03T09:06:01Z');
  onTestFinished(() => void vi.useRealTimers().unstubAllEnvs());
  const run = vi.fn(async () => psLine({ pid: 7, rss: 2048, cpu: '12.5', args: '/bin/a b' }));
  const reader = macReader(run);
  const table = await reader.readTable();
  expect(await reader.describe(table)).toMatchObject([
    { started: 'Thu Dec  3 09:05:01 2026', commandLine: '/bin/a b' },
  ]);
  expect((await reader.usage(table)).get(7)).toEqual({ memoryBytes: 2 ** 21, cpuPercent: 12.5, uptimeMs: 60_000 });
  expect(run).toHaveBeenCalledOnce();
});

test.each([
  ['p7\nf0\ntCHR\nf1\ntunix\nf2\ntPIPE', 2],
  ['p7\nf0\ntCHR\nf1\ntREG\nf2\ntREG', 0],
])("lsof's fields %j show %i pipes", async (fields, count) => {
  expect(await macReader(async () => fields).details.pipes(7)).toHaveLength(count);
});

test.each([
  ['812\n813', 812],
  ['', undefined],
])("lsof's pids %j name the listener %s", async (pids, expected) => {
  expect(await macReader(async () => pids).listenerOn(3131)).toBe(expected);
});

// On a Mac these two try the real thing. Linux's programs take the same options.
test.runIf(existsSync('/bin/ps'))("this machine's ps shows this process, whatever the caller's time zone", async () => {
  vi.stubEnv('TZ', 'Asia/Tokyo');
  onTestFinished(() => void vi.unstubAllEnvs());
  const own = (await macReader(runQuietly).readTable()).find(({ pid }) => pid === process.pid);
  expect(own.parent).toBe(process.ppid);
  expect(Math.abs(Date.now() - process.uptime() * 1000 - own.startedAt)).toBeLessThan(600_000);
});

const lsof = ['/usr/sbin/lsof', '/usr/bin/lsof'].find(existsSync);

test.runIf(lsof)("this machine's lsof names this process as a port's listener", async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const reader = macReader((_command, args) => runQuietly(lsof, args));
  expect(await reader.listenerOn(server.address().port)).toBe(process.pid);
});
