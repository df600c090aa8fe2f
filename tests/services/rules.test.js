import { describe, expect, test } from 'vitest';
import { configSchema } from '../../src/config/schema.ts';
import { serviceFaults, startOrder } from '../../src/config/service-graph.ts';
import { faultText } from '../../src/core/schema.ts';
import { notification, request } from '../../src/protocol/message.ts';
import { filterOf, launchOf, probeOf } from '../../src/services/definition.ts';
import { demandOf } from '../../src/services/demand.ts';
import { matching } from '../../src/services/match.ts';
import { hostProcesses } from '../../src/system/processes/host-processes.ts';

test('only a request for real work is a demand', () => {
  expect(demandOf(request('1', 'tools/call'))).toEqual({ cause: 'tools/call' });
  const opening = ['initialize', 'server/discover', 'ping', 'subscriptions/listen', 'resources/subscribe'];
  for (const method of [...opening, 'tools/list', 'tasks/list', 'skills/list']) {
    expect(demandOf(request('1', method))).toBeUndefined();
  }
  expect(demandOf(notification('tools/call'))).toBeUndefined();
});

describe('requires', () => {
  test('orders a diamond with each service once', () => {
    const services = { top: { requires: ['a', 'b'] }, a: { requires: ['base'] }, b: { requires: ['base'] }, base: {} };
    expect(startOrder('top', services).map(([name]) => name)).toEqual(['base', 'a', 'b', 'top']);
    expect(serviceFaults({ services })).toEqual([]);
  });

  test('names a cycle and each unknown name', () => {
    const services = { in: { requires: ['a'] }, a: { requires: ['b'] }, b: { requires: ['a', 'toString'] } };
    expect(serviceFaults({ services, servers: { s: { needsService: '__proto__' } } })).toEqual([
      { path: ['services', 'b', 'requires'], message: expect.stringMatching(/cycle: a -> b -> a$/) },
      { path: ['services', 'b', 'requires'], message: expect.stringContaining('"toString"') },
      { path: ['servers', 's', 'needsService'], message: expect.stringContaining('"__proto__"') },
    ]);
    expect(() => startOrder('in', services)).toThrow(/cycle/);
  });
});

describe('a probe', () => {
  const read = (probe) => probeOf('db', { start: { command: 'db' }, probe }, { stateDir: '/none', env: { PORT: '7' } });

  test.each([
    ['db.local:5432', 'db.local', 5432],
    ['[::1]:80', '::1', 80],
    ['5432', 'localhost', 5432],
    [5432, 'localhost', 5432],
    [':${env:PORT}', 'localhost', 7],
  ])('reads the address %s', (tcp, host, port) => expect(read({ tcp })).toEqual({ kind: 'tcp', host, port }));

  test.each([{ tcp: 'localhost' }, { tcp: 'a:70000' }, { http: 'localhost:9222' }, {}, { process: '${env:NONE:-}' }])(
    'refuses %j',
    (probe) => expect(() => read(probe)).toThrow(/services\.db\.probe|blank/),
  );
});

describe('an entry as people type it', () => {
  const sound = { start: { command: 'db' }, probe: { tcp: 5432 } };
  const faultsOf = (fields) =>
    configSchema.faultsOf({ services: { db: { ...sound, ...fields } } }, []).map(faultText)[0];

  test.each([{}, { probe: { http: 'http://127.0.0.1:${env:PORT}/' } }, { stop: {} }])('may hold %j', (fields) =>
    expect(faultsOf(fields)).toBeUndefined(),
  );

  test.each([
    [{ probe: 5432 }, 'Write it as'],
    [{ probe: { tcp: { port: 5432 } } }, 'Give a port'],
    [{ start: 'docker start db' }, 'Write it as'],
    [{ stop: 'docker stop db' }, 'Write it as'],
    [{ stop: { args: ['stop'] } }, 'need a `command`'],
    [{ stop: { signal: 'SIGINT' } }, 'signal'],
  ])('is told what is wrong with %j', (fields, said) => expect(faultsOf(fields)).toContain(said));

  test.each([
    [{ requires: 'cache' }, 'requires'],
    [{ start: { command: 'db', args: ['-p', 5432] } }, 'start.args'],
    [{ start: { command: 'db', env: { PORT: 5432 } } }, 'start.env'],
    [{ probe: 'http://127.0.0.1/' }, 'probe'],
    [{ startTimeoutMs: '5s' }, 'startTimeoutMs'],
  ])('is told where the fault is in %j', (fields, field) => expect(faultsOf(fields)).toContain(`services.db.${field}`));

  test('has ~ stand for the home folder', { tags: 'posix' }, () => {
    const surroundings = { stateDir: '/none', env: { HOME: '/home/u' } };
    const start = { command: '~/ui/python', args: ['~/ui/main.py', '~x', 'a~/'], cwd: '~/ui' };
    expect(launchOf(start, surroundings)).toMatchObject({
      command: '/home/u/ui/python',
      args: ['/home/u/ui/main.py', '~x', 'a~/'],
      cwd: '/home/u/ui',
    });
    expect(filterOf('python ~/ui/main.py', { start }, surroundings).text).toBe('python /home/u/ui/main.py');
  });
});

describe('a filter', () => {
  const row = (pid, parent, commandLine) => ({ pid, parent, group: pid, started: '', commandLine });
  const pids = (table, text, startLine = 'chrome') => matching(table, { text, startLine }, 999).map(({ pid }) => pid);

  test.each([
    ['port=9222', '/opt/chrome --remote-debugging-port=9222 --headless', true],
    ['port=922', '/opt/chrome --remote-debugging-port=9222', false],
    ['/tmp/debug', 'chrome --user-data-dir=/tmp/debug-2', false],
    ['/tmp/debug', 'chrome --user-data-dir=/tmp/debug-2 --log=/tmp/debug/log', true],
    ['redis', 'redis-server *:6379', true],
    ['sql', 'mysql', false],
    ['a.*b', 'node a-and-b', false],
    ['main.py', 'python ComfyUI/main.py', true],
    ['main.py', 'bash run.sh main.py', true],
    ['main.py', '/usr/bin/vim ComfyUI/main.py', false],
    ['main.py', 'grep -r main.py', false],
    ['main.py', '/bin/bash -l -c ps | grep main.py', false],
    ['main.py', '"C:\\Program Files\\Microsoft VS Code\\Code.exe" main.py', false],
    ['tail -f x', '/usr/bin/tail -f x', true],
  ])('%s in "%s" is %s', (text, line, expected) => expect(pids([row(5, 1, line)], text).length > 0).toBe(expected));

  test("takes the service's own command line even from a shell", () => {
    const table = [row(5, 1, '/bin/sh -c serve marker'), row(6, 1, 'sh -c echo marker')];
    expect(pids(table, 'marker', 'sh -c serve marker')).toEqual([5]);
  });

  test('spares us, the clients, the relays and their servers', () => {
    const table = [
      row(10, 1, 'terminal 9222'),
      row(999, 10, 'node test 9222'),
      row(20, 1, 'claude --mcp-config 9222'),
      row(21, 20, 'node /lib/dist/mcp-manager.cjs run devtools -- server 9222'),
      row(22, 21, 'node server 9222'),
      row(30, 1, 'node /usr/bin/mcp-manager add x 9222'),
      row(40, 1, 'node /9222/dist/service-keeper.cjs keep'),
      row(41, 40, 'chrome 9222'),
      row(50, 10, 'chrome 9222'),
    ];
    expect(pids(table, '9222')).toEqual([41, 50]);
  });
});

test("reads macOS's process listing", async () => {
  const listing = [
    'a                    7     1     7 Ss     0:00.01    512   0.0 Thu Dec  3 09:05:01 2026     /bin/a b',
    'gone                 8     7     7 Z      0:00.00      0   0.0 Thu Dec  3 09:05:02 2026     <defunct>',
  ].join('\n');
  expect(await hostProcesses('darwin', async () => listing)).toMatchObject([
    { pid: 7, parent: 1, group: 7, started: 'Thu Dec  3 09:05:01 2026', commandLine: '/bin/a b' },
  ]);
});
