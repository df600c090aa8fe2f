import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { CHALLENGE_HEADER, PROOF_HEADER } from '../../dashboard/shared/proof.ts';
import { freePort } from '../support/free-port.js';
import { peer } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';
import { dashboardBox, served, startDashboard } from './support.js';

const statusAt = (port) =>
  fetch(`http://127.0.0.1:${port}/`).then(
    ({ status }) => status,
    () => 'closed',
  );

test('a second dashboard prints a link too, and takes over when the first is killed', {
  tags: 'posix',
}, async () => {
  const box = await served();
  const second = await startDashboard(box);
  expect(second.link).toContain(`${box.url}/#unlock=`);
  expect(second.link).not.toContain(box.token());
  await box.stop('SIGKILL');
  await expect.poll(() => statusAt(box.port)).toBe(200);
  expect((await second.stop()).exitCode).toBe(0);
  expect(await statusAt(box.port)).toBe('closed');
});

test('a stranger on the port gets no link and no token, even by passing the challenge on to a real dashboard', async () => {
  const box = await served();
  const heard = [];
  const stranger = createServer(async (request, response) => {
    heard.push(request.url, ...request.rawHeaders);
    const headers = { [CHALLENGE_HEADER]: request.headers[CHALLENGE_HEADER.toLowerCase()] };
    response.setHeader(PROOF_HEADER, (await fetch(box.url, { headers })).headers.get(PROOF_HEADER)).end();
  });
  await once(stranger.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => stranger.close());

  const { exitCode, stdout, stderr } = await box.cli(['dashboard', '--port', String(stranger.address().port)]);
  expect([exitCode, stdout]).toEqual([1, '']);
  expect(stderr).toContain('is not served by an mcp-manager');
  expect(heard).toContain(CHALLENGE_HEADER);
  expect(heard.join()).not.toContain(box.token());
});

test('a manager takes the port once a stranger has left it', async () => {
  const box = await dashboardBox();
  const stranger = createServer((_request, response) => response.writeHead(418).end());
  await once(stranger.listen(box.port, '127.0.0.1'), 'listening');
  const manager = peer(box, ['serve']);
  await expect.poll(() => manager.stderr).toContain(`Another process holds port ${box.port}`);
  stranger.close();
  await expect.poll(() => statusAt(box.port)).toBe(200);
});

test('the dashboard moves when dashboardPort is edited, and stays while the config is broken', async () => {
  const box = await served();
  box.write('.mcp-manager/mcp-manager.config.json', '{ "dashboardPort": ');
  await expect.poll(async () => (await box.get('status')).problems).not.toEqual([]);
  const port = await freePort();
  box.configure({ dashboardPort: port });
  await expect.poll(() => statusAt(port)).toBe(200);
  expect(await statusAt(box.port)).toBe('closed');
  box.configure({ dashboardPort: 0 });
  await expect.poll(() => statusAt(port)).toBe('closed');
});

test('--port wins over the config', async () => {
  const box = await dashboardBox({ dashboardPort: 0 });
  await startDashboard(box, ['--port', String(box.port)]);
  expect(await statusAt(box.port)).toBe(200);
});

test('a dashboard that is off, or a port that is none, is refused with the reason', async () => {
  const box = sandbox();
  expect(await box.cli(['dashboard'])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('is off') });
  expect((await box.cli(['dashboard', '--port', '65536'])).exitCode).toBe(2);
});
