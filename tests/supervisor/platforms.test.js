import { expect, test } from 'vitest';
import { relayAddress } from '../../src/control/address.ts';
import { notifying } from '../../src/relay/host/notify.ts';
import { notificationCommand } from '../../src/system/notification.ts';
import { inGroups } from '../../src/system/processes/host-processes.ts';
import { withTrueParents } from '../../src/system/processes/windows/table.ts';
import { containerOf } from '../../supervisor/process/container.ts';
import { processPlatform } from '../../supervisor/process/platform.ts';
import { sampleOf } from '../../supervisor/process/sample.ts';
import { ProcessTree } from '../../supervisor/process/tree.ts';
import { psLine } from '../support/macos.js';

test("macOS: ps gives a group's members and their descendants, without zombies", async () => {
  const rows = ['1 0 1 Ss', '10 1 10 S', '11 10 10 Z', '5 12 5 T', '12 1 10 S', '20 1 20 S'].map((row) =>
    row.split(' '),
  );
  const listing = rows.map(([pid, parent, group, state]) => psLine({ pid, parent, group, state })).join('\n');
  const table = await processPlatform('darwin', async () => listing).readTable();
  expect(inGroups(table, [10]).map(({ pid, suspended }) => [pid, suspended])).toEqual([
    [10, false],
    [5, true],
    [12, false],
  ]);
});

const treeOf = (root, platform) => new ProcessTree({ root, reach: 'tree', known: {}, pipes: [] }, platform);
const AT_ONCE = { killAfterMs: 0, stopDetached: false };

/** A Mac whose processes are `[pid, parent, group, state, name, command line, lsof's types]`, and end when signalled. */
function mac(processes) {
  const signalled = [];
  const find = (pid) => processes.find(([each]) => String(each) === pid);
  const platform = processPlatform('darwin', async (command, args) => {
    if (command.endsWith('lsof')) return find(args.at(-1))[6] ?? 'tCHR';
    if (!args.includes('-A')) return find(args.at(-1))[5] ?? '';
    const living = processes.filter(([pid]) => !signalled.includes(pid));
    return living
      .map(([pid, parent, group, state, name, , , second = 1]) =>
        psLine({ pid, parent, group, state, name, started: `Thu Dec  3 09:05:0${second} 2026` }),
      )
      .join('\n');
  });
  platform.signal = async (rows) => void signalled.push(...rows.map(({ pid }) => pid));
  return { platform, signalled };
}

const FAMILY = [
  [1, 0, 1, 'Ss', 'launchd'],
  [10, 1, 10, 'Ss', 'node'],
  [11, 10, 11, 'S', 'job'],
  [12, 10, 12, 'Ss', 'worker', 'worker', 'p12\ntunix\n'],
  [13, 10, 13, 'Ss', 'daemon'],
  [14, 13, 13, 'S', 'its helper'],
  [15, 10, 15, 'Ss', 'Google Chrome', 'Google Chrome --remote-debugging-port=0'],
  [16, 15, 15, 'S', 'Google Chrome He', 'Google Chrome Helper'],
  [17, 10, 10, 'S', 'firefox', 'firefox https://example.com'],
  [20, 1, 20, 'Ss', 'stranger'],
];

test.each([
  [false, [10, 11, 12, 15, 16]],
  [true, [10, 11, 12, 13, 14, 15, 16, 17]],
])('macOS: what ends with a server, with stopDetached %s', async (stopDetached, expected) => {
  const { platform, signalled } = mac(FAMILY);
  await treeOf(10, platform).terminate({ ...AT_ONCE, stopDetached });
  expect(signalled.toSorted()).toEqual(expected);
});

test('a pid or a session that has passed to a stranger is not signalled', async () => {
  const processes = FAMILY.slice(0, 4);
  const { platform, signalled } = mac(processes);
  const tree = treeOf(10, platform);
  await tree.look();
  processes.splice(1, 3, [10, 1, 10, 'Ss', 'stranger', '', 'tPIPE', 9], [12, 10, 10, 'S', 'its child', '', 'tPIPE', 9]);
  await tree.terminate(AT_ONCE);
  expect(signalled).toEqual([]);
});

test('a root that ended before any look, and whose pid a stranger has got, is not signalled', async () => {
  const { platform, signalled } = mac([FAMILY[0], [10, 1, 10, 'Ss', 'stranger'], [12, 10, 10, 'S', 'its child']]);
  const tree = treeOf(10, platform);
  tree.rootEnded();
  await tree.terminate(AT_ONCE);
  expect(signalled).toEqual([]);
});

test('Windows: only the job counts, not a stranger with a dead pid of ours, nor the older child of a reused one', async () => {
  const row = (pid, parent, startedAt) => ({ pid, parent, startedAt, group: pid, session: 0, name: 'node.exe' });
  let table = withTrueParents([
    row(10, 4, 900),
    row(30, 10, 901),
    row(11, 10, 500),
    row(40, 11, 100),
    row(12, 11, 600),
  ]);
  const signalled = [];
  await treeOf(10, {
    hasGroups: false,
    details: { isDetached: () => false },
    enclosed: () => [11],
    readTable: async () => table,
    async signal(rows, signal) {
      signalled.push(...rows.map(({ pid }) => `${signal} ${pid}`));
      table = table.filter((each) => !rows.includes(each));
    },
  }).terminate(AT_ONCE);
  expect(signalled).toEqual(['SIGKILL 11', 'SIGKILL 12']);
});

test("macOS: the server's group is still ended when ps fails", async () => {
  const signals = new Set();
  const platform = {
    ...processPlatform('darwin', async () => ''),
    signalGroup: async (group, signal) => void signals.add(`${signal} ${group}`),
  };
  await treeOf(10, platform).terminate(AT_ONCE);
  expect([...signals]).toEqual(['SIGTERM 10', 'SIGKILL 10']);
});

test.each([
  ['node', 'node', false],
  ['npm exec server', 'sh', true],
  ['uv', 'python', true],
])('a stopped child of %s (%s) is the server itself: %s', async (parent, child, suspended) => {
  const { platform } = mac([
    [10, 1, 10, 'Ss', parent],
    [11, 10, 10, 'T', child],
  ]);
  expect(sampleOf(10, await platform.readTable(), platform.details)).toMatchObject({
    suspended,
    work: expect.any(Number),
  });
});

test('Windows: relays listen on named pipes', () => {
  expect(relayAddress('run', '7-abc', 'win32').endpoint).toBe('\\\\.\\pipe\\mcp-manager-7-abc');
});

test.each([
  ['docker', 'run -i image', 'docker kill', 1],
  ['/usr/bin/podman', '--log-level warn container run image', '/usr/bin/podman --log-level warn kill', 4],
  ['docker', 'run --cidfile=own image', 'docker kill', -1],
  ['docker', 'exec -i name run', undefined, undefined],
  ['node', 'run', undefined, undefined],
])('the container of `%s %s`', (command, args, kill, addedAt) => {
  const container = containerOf({ command, args: args.split(' '), cwd: '/nowhere' });
  expect([container?.kill.join(' '), container?.args.indexOf('--cidfile')]).toEqual([kill, addedAt]);
});

test("a notification's text stays text in a command", () => {
  const text = `-"a" <b>'; $(x)`;
  expect(notificationCommand('darwin', text)[1].slice(-2)).toEqual(['--', text]);
  expect(notificationCommand('linux', text)[1]).toEqual(['--', 'mcp-manager', `-"a" &#60;b&#62;'; $(x)`]);
});

test.each([
  [true, ['"db" has failed. Why.', '"db" is working again.']],
  [false, []],
])('with notifications %s, the desktop hears of a failure and a recovery but of no retry', (isOn, expected) => {
  const shown = [];
  const recorder = notifying(
    { event() {} },
    'db',
    () => isOn,
    (text) => shown.push(text),
  );
  for (const type of [
    'connect',
    'drop',
    'connect',
    'drop',
    'failed',
    'restart',
    'drop',
    'failed',
    'connect',
    'connect',
  ]) {
    recorder.event({ type, message: 'Why.' });
  }
  expect(shown).toEqual(expected);
});
