// @module-tag linux
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readClients } from '../../src/clients/discover.ts';
import { sandbox } from '../support/sandbox.js';
import { placeSamples, rehome, samples, WAYS_OF_SAVING } from './samples.js';

function expectedServers(userHome) {
  return rehome(samples, userHome).flatMap((sample) =>
    sample.servers.map((server) => ({
      client: sample.client,
      file: join(userHome, sample.homePath),
      name: server.name,
      scope: server.scope ?? sample.scope,
      project: server.project ?? (sample.scope === 'project' ? join(userHome, 'work/shop.example') : null),
      transport: server.transport,
      command: server.command ?? null,
      args: server.args ?? [],
      url: server.url ?? null,
      enabled: !server.disabled,
      disabledInProjects: server.disabledInProjects ?? [],
      supervised: false,
      approved: server.name !== 'legacy-events',
    })),
  );
}

const inOrder = (servers) => {
  const keyOf = ({ file, scope, name }) => `${file} ${scope} ${name}`;
  return servers.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b)));
};

test.each(Object.entries(WAYS_OF_SAVING))('the samples read as expected %s', async (_way, resave) => {
  const box = sandbox();
  const userHome = join(box.userHome, 'Zoë 山田');
  placeSamples(box, resave, userHome);
  const { servers, problems } = readClients({ ...box.context, userHome, cwd: join(userHome, 'work/shop.example') });
  // Two clients cannot read a file with a BOM themselves.
  const bomFaults = resave('', {}).startsWith('\uFEFF') ? ['Claude Desktop', 'Gemini CLI'] : [];
  expect(problems.map(({ message }) => message)).toEqual(
    bomFaults.map((name) => expect.stringContaining(`byte order mark, so ${name}`)),
  );
  expect(inOrder(servers)).toMatchObject(inOrder(expectedServers(userHome)));
});

test('the command lists every sample from any folder, and shows no secret', async () => {
  const box = sandbox();
  placeSamples(box);
  const [json, text] = await Promise.all([box.cli(['inventory', '--json']), box.cli(['inventory'])]);
  expect([json.exitCode, text.exitCode]).toEqual([0, 0]);
  expect(json.stdout + text.stdout).not.toMatch(/FAKE/);
  const masked = JSON.parse(JSON.stringify(expectedServers(box.userHome)).replace(/FAKE-[\w-]+/g, '[redacted]'));
  expect(inOrder(JSON.parse(json.stdout).servers)).toMatchObject(inOrder(masked));
  expect(text.stdout).toMatch(/^codex +db-readonly +user .* disabled$/m);
});
