import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isRunning, serviceBox, usersOwn } from './support.js';

const script = (code) => ({ command: process.execPath, args: ['-e', code] });
const starts = (box) => box.journal().filter(({ event }) => event === 'start');

describe('start', () => {
  test('brings a service up from cold, which proves it; a listing starts nothing', async () => {
    const box = serviceBox();
    const web = await box.service();
    box.declare({ web: { ...web, start: { ...web.start, env: { ADDED: 'yes' } } } });
    expect((await box.cli(['services'])).stdout).toMatch(/web +down .* never proven/);
    expect(box.journal()).toEqual([]);

    expect((await box.cli(['services', 'start', 'web'])).exitCode).toBe(0);
    const seen = await (await fetch(web.probe.http)).json();
    expect(seen).toMatchObject({ cwd: box.userHome, env: { ADDED: 'yes', HOME: box.userHome } });
    const { pid } = starts(box)[0];
    expect(await box.report('web')).toMatchObject({ state: 'up', pids: [pid], startedBy: 'the command line' });

    expect((await box.cli(['services', 'stop', 'web'])).stdout).toBe(`Stopped web (pid ${pid}).`);
    expect(await box.report('web')).toMatchObject({ state: 'down', pids: [], provenAt: expect.any(String) });
    box.declare({ web: await box.service() });
    expect((await box.report('web')).provenAt).toBeNull();
  });

  test('happens once for several callers, and dependencies come first', async () => {
    const box = serviceBox();
    const [db, app] = [await box.service('--delay', '1500'), await box.service()];
    const probe = { tcp: new URL(db.probe.http).host };
    box.declare({ app: { ...app, requires: ['db'] }, db: { ...db, probe } });
    const results = await Promise.all([1, 2, 3, 4].map(() => box.cli(['services', 'start', 'app'])));
    expect(results.map(({ exitCode }) => exitCode)).toEqual([0, 0, 0, 0]);
    const [dbPort, appPort] = [db.start.args[1], app.start.args[1]];
    expect(box.journal().map(({ event, port }) => `${event} ${port}`)).toEqual([
      `start ${dbPort}`,
      `listen ${dbPort}`,
      `start ${appPort}`,
      `listen ${appPort}`,
    ]);
  });

  test('of a service that is up already proves nothing', async () => {
    const box = serviceBox();
    const web = await box.service();
    box.declare({ web });
    usersOwn(web.start.command, web.start.args);
    await expect.poll(async () => (await box.report('web')).state).toBe('up');
    expect((await box.cli(['services', 'start', 'web'])).stdout).toContain('never proven');
    expect(starts(box)).toHaveLength(1);
  });

  test('explains an exit with the end of the log, and neither says nor stores a secret', async () => {
    const box = serviceBox();
    box.write('.mcp-manager/secrets.json', { version: 1, secrets: { DB: 'plain-looking-value' } });
    const start = {
      ...script('console.error("cannot use " + process.env.X); process.exit(3)'),
      env: { X: '${secret:DB}' },
    };
    box.declare({ db: { ...(await box.service()), start } });
    const { exitCode, stderr } = await box.cli(['services', 'start', 'db']);
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/"db" did not start: it exited with code 3\.\n.*untrusted.*\n> cannot use \[redacted]/);
    const { failure, logFile } = await box.report('db');
    expect(failure).toBe('it exited with code 3');
    for (const name of readdirSync(dirname(logFile)).filter((name) => !name.startsWith('.'))) {
      const file = join(dirname(logFile), name);
      expect(readFileSync(file, 'utf8')).not.toContain('plain-looking-value');
      expect(statSync(file).mode & 0o777).toBe(0o600);
    }
  });

  test.each([
    [{ command: 'no-such-program-here' }, 'its command no-such-program-here was not found'],
    [{ command: process.execPath, cwd: '/no/such/folder' }, 'its working directory /no/such/folder does not exist'],
    [{ command: '${env:NOT_SET}' }, 'NOT_SET is not set'],
  ])('explains %j', async (start, reason) => {
    const box = serviceBox();
    box.declare({ web: { ...(await box.service()), start } });
    expect(await box.cli(['services', 'start', 'web'])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(reason),
    });
  });

  test('follows a command that leaves its program in the background', async () => {
    const box = serviceBox();
    const web = await box.service('--delay', '500');
    const start = { command: 'sh', args: ['-c', '"$@" &', 'sh', web.start.command, ...web.start.args] };
    box.declare({ web: { ...web, start } });
    expect((await box.cli(['services', 'start', 'web'])).exitCode).toBe(0);
    await box.cli(['services', 'stop', 'web']);
    expect(await isRunning(starts(box)[0].pid)).toBe(false);
  });

  test('works with a process probe, which a program that dies at once does not pass', async () => {
    const box = serviceBox();
    const web = await box.service();
    const broken = { start: { command: 'sh', args: ['-c', `exit 4 # ${box.cwd}`] }, probe: { process: box.cwd } };
    box.declare({ web: { ...web, probe: { process: web.start.args[2] } }, broken });
    expect((await box.cli(['services', 'start', 'web'])).stdout).toMatch(/^web: up/);
    expect((await box.cli(['services', 'start', 'broken'])).stderr).toContain('exited with code 4');
  });

  test('waits for a program that is there but too busy to answer, and starts no second one', async () => {
    const box = serviceBox();
    const web = await box.service();
    const silent = createServer().listen(new URL(web.probe.http).port, '127.0.0.1');
    onTestFinished(() => silent.close());
    box.declare({ web: { ...web, startTimeoutMs: 100 } });
    expect((await box.cli(['services', 'start', 'web'])).stderr).toContain('no answer in 2 s');
    expect(box.journal()).toEqual([]);
  });

  test('suggests a name', async () => {
    const box = serviceBox();
    box.declare({ chrome: await box.service() });
    expect((await box.cli(['services', 'start', 'chrom'])).stderr).toContain('Did you mean "chrome"?');
    expect((await box.cli(['services', 'stop', '__proto__'])).stderr).toContain('No service is named "__proto__"');
  });
});

describe('stop', () => {
  test('finds a half-started program, which a second start does not double', async () => {
    const box = serviceBox();
    box.declare({ web: { ...(await box.service('--status', '503')), startTimeoutMs: 300 } });
    await box.cli(['services', 'start', 'web']);
    await expect.poll(async () => await box.report('web')).toMatchObject({ state: 'starting', detail: 'HTTP 503' });
    expect((await box.cli(['services', 'start', 'web'])).stderr).toContain('still failed after 0.3 s (HTTP 503)');
    expect(starts(box)).toHaveLength(1);
    expect((await box.cli(['services', 'stop', 'web'])).exitCode).toBe(0);
    expect(await isRunning(starts(box)[0].pid)).toBe(false);
  });

  test('calls off a start that is under way', async () => {
    const box = serviceBox();
    box.declare({ web: await box.service('--delay', '100000') });
    const starting = box.cli(['services', 'start', 'web']);
    await expect.poll(async () => (await box.report('web')).state).toBe('starting');
    await box.cli(['services', 'stop', 'web']);
    expect((await starting).stderr).toContain('stopped while it was starting');
    expect(await box.report('web')).toMatchObject({ state: 'down', failure: null });
  });

  test("leaves the user's own program unless the filter means it, and never what only mentions it", async () => {
    const box = serviceBox();
    const web = await box.service();
    const match = web.start.args[2];
    const own = usersOwn(web.start.command, web.start.args);
    box.declare({ web });
    await expect.poll(async () => (await box.report('web')).state).toBe('up');
    const refused = await box.cli(['services', 'stop', 'web']);
    expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('not a process that we started') });

    const watcher = usersOwn('tail', ['-f', match]);
    box.declare({ web: { ...web, stop: { match } } });
    expect((await box.cli(['services', 'stop', 'web'])).stdout).toBe(`Stopped web (pid ${own.pid}).`);
    expect(await isRunning(watcher.pid)).toBe(true);
  });

  test('spares a stranger that was given a recorded pid', async () => {
    const box = serviceBox();
    box.declare({ web: await box.service() });
    const stranger = usersOwn('sleep', ['100'], { detached: true });
    await box.cli(['services', 'stop', 'web']);
    const processes = [{ pid: stranger.pid, started: 'long ago' }];
    const { logFile } = await box.report('web');
    writeFileSync(join(dirname(logFile), 'run.json'), JSON.stringify({ version: 1, at: 1, cause: '', processes }));
    expect((await box.cli(['services', 'stop', 'web'])).stdout).toBe('web is down.');
    expect(await isRunning(stranger.pid)).toBe(true);
  });

  test('runs the stop command', async () => {
    const box = serviceBox();
    const web = await box.service();
    const own = usersOwn(web.start.command, web.start.args);
    box.declare({ web: { ...web, stop: script(`fetch("${web.probe.http}quit").catch(() => {})`) } });
    await expect.poll(async () => (await box.report('web')).state).toBe('up');
    expect((await box.cli(['services', 'stop', 'web'])).exitCode).toBe(0);
    expect((await own).exitCode).toBe(0);
  });

  test('kills a program that ignores SIGTERM', async () => {
    const box = serviceBox();
    box.declare({ web: await box.service('--ignore-term') });
    await box.cli(['services', 'start', 'web']);
    expect((await box.cli(['services', 'stop', 'web'])).exitCode).toBe(0);
    expect(await isRunning(starts(box)[0].pid)).toBe(false);
  });
});
