// Each case works without a relay, and names a point where a relay acts by itself.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { HELLO, isAlive } from '../../support/peer.js';
import { HABITS_SERVER } from './compare.js';

const META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};
const OPENED = ['initialize', 'notifications/initialized', 'tools/list'];

/** Every line that the client got, and what the server did. */
const seen = (world, client) => ({
  lines: client.lines,
  starts: world.lines('starts').length,
  rows: world.lines('rows').length,
});

/**
 * `longMs` is well past the time after which a silent server is suspected, `saveMs` is within the grace, and `config`
 * sets those limits. `often` makes the rarest acts, periodic checks and retries, come within `longMs`.
 */
export function differentialCases({ longMs, saveMs, config, often }) {
  const tuned = (health, restart) => ({
    health: { ...config.health, ...health },
    restart: { ...config.restart, ...restart },
  });
  const shortLimit = tuned({ hangAfterMs: longMs / 4, hangLimitMs: longMs / 2 });

  const health = {
    'a blocking write that the user cancels is finished': {
      async scenario(world) {
        const client = await world.open();
        client.send({ id: 'w', method: 'tools/call', params: { name: 'write', arguments: { ms: longMs } } });
        await world.until(() => world.lines('rows').length > 1);
        client.send({ method: 'notifications/cancelled', params: { requestId: 'w' } });
        await client.call('count');
        return seen(world, client);
      },
      expected: { starts: 1, rows: 25 },
    },
    'a job that blocks after its answer is finished, though someone looks and then calls': {
      async scenario(world) {
        const client = await world.open();
        await client.call('job', { ms: longMs });
        await world.look();
        await client.call('count');
        return seen(world, client);
      },
      expected: { starts: 1, rows: 25 },
    },
    'a job that shows no work is left alone while nobody needs the server': {
      async scenario(world) {
        const client = await world.open();
        await client.call('count');
        await client.call('job', { ms: longMs, silent: true });
        await world.look();
        await sleep(longMs);
        await client.call('count');
        return seen(world, client);
      },
      expected: { starts: 1 },
    },
    'a server that indexes after the handshake gets to the end of it': {
      async scenario(world) {
        const client = world.connect({ indexMs: longMs });
        await client.greet();
        await world.look();
        await client.toolNames();
        return seen(world, client);
      },
      expected: { starts: 1 },
    },
    'a long call ends well while a descendant is stopped': {
      async scenario(world) {
        const client = await world.open();
        await client.call('pause-helper', { ms: longMs });
        return seen(world, client);
      },
      expected: { starts: 1 },
    },
    'a call that computes in silence may pass the hang limit': {
      config: shortLimit,
      async scenario(world) {
        const client = await world.open();
        await client.call('compute', { ms: longMs });
        return seen(world, client);
      },
      expected: { starts: 1 },
    },
    'a call that only waits may pass the hang limit, even on a server that dies of ping': {
      config: shortLimit,
      async scenario(world) {
        const client = await world.open({ onPing: 'die' });
        await client.call('write-later', { ms: longMs });
        return seen(world, client);
      },
      expected: { starts: 1, rows: 2 },
    },
  };

  const checks = {
    'calls are all that a server gets, so one that dies of ping or logs it is not hurt': {
      async scenario(world) {
        const client = await world.open({ onPing: 'die' });
        for (let calls = 0; calls < 3; calls++) await sleep(longMs / 4).then(() => client.call('count'));
        return { ...seen(world, client), received: world.lines('received') };
      },
      expected: { starts: 1, received: [...OPENED, 'tools/call', 'tools/call', 'tools/call'] },
    },
    'a server that waits for the client gets nothing else meanwhile': {
      async scenario(world) {
        const client = await world.open();
        const answer = client.call('ask');
        await world.until(() => client.heard('roots/list').length > 0);
        await world.look();
        client.send({ id: 'asked', result: { roots: [] } });
        await answer;
        return seen(world, client);
      },
      expected: { lines: expect.arrayContaining([expect.stringMatching(/"text":.*roots/)]) },
    },
    'a bridge to a remote server is not checked on a timer': {
      config: often,
      async scenario(world) {
        await world.open({}, { command: [...HABITS_SERVER, 'https://mcp.example/mcp'] });
        await sleep(longMs);
        return world.lines('received');
      },
      expected: OPENED,
    },
    'a server that exits when unused stays away until it is wanted': {
      async scenario(world) {
        const client = await world.open({ idleExitMs: 100 });
        await client.call('count');
        await client.call('count');
        await world.until(() => !isAlive(world.lines('starts')[0]));
        await sleep(longMs / 2);
        return seen(world, client);
      },
      expected: { starts: 1 },
    },
  };
  for (const onPing of ['ignore', 'error-without-id', 'complain']) {
    checks[`the client sees nothing of our checks (${onPing})`] = {
      config: often,
      async scenario(world) {
        const client = await world.open({ onPing });
        await client.call('count');
        await world.look();
        await sleep(longMs / 2);
        await client.call('count');
        return seen(world, client);
      },
      expected: { starts: 1 },
    };
  }

  const starting = {
    'a slow, strict server gives its own greeting and list, after both openings': {
      config: tuned({}, { queueWaitMs: longMs / 4 }),
      async scenario(world) {
        const client = world.connect({ startMs: longMs }, { flags: ['--client', 'gemini'] });
        void client.request('server/discover', { _meta: META });
        await client.greet();
        await client.toolNames();
        await client.call('count');
        return seen(world, client);
      },
      expected: { starts: 1 },
    },
    'a start that computes in silence may pass the hang limit': {
      config: shortLimit,
      scenario: async (world) => seen(world, await world.open({ computeAtStartMs: longMs })),
      expected: { starts: 1 },
    },
    'a first call of the stateless era is preceded by nothing': {
      async scenario(world) {
        const client = world.connect({ stateless: true });
        await client.call('count', {}, META);
        return { ...seen(world, client), received: world.lines('received') };
      },
      expected: { received: ['tools/call'] },
    },
  };
  const refusals = {
    'a wrong password': 'FATAL: password authentication failed for user "app"',
    'a dismissed prompt': '[ERROR] authorization prompt dismissed, please try again',
  };
  for (const [what, refusal] of Object.entries(refusals)) {
    starting[`${what} is tried once`] = {
      config: often,
      async scenario(world) {
        const client = world.connect({ refusal });
        const opening = client.request('server/discover', { _meta: META });
        await Promise.race([client.exited, opening.then(() => client.greet()).then(client.toolNames)]);
        await sleep(longMs);
        return { attempts: world.lines('starts').length };
      },
      expected: { attempts: 1 },
    };
  }

  const messages = {
    'a last request without its line feed is answered': {
      async scenario(world) {
        const client = world.connect();
        client.child.stdin.end(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params: HELLO }));
        await world.until(() => client.lines.length > 0);
        return seen(world, client);
      },
      expected: { starts: 1 },
    },
  };
  for (const [what, habits] of Object.entries({
    'ids echoed as strings': { stringIds: true },
    'no jsonrpc member': { noVersion: true },
  })) {
    messages[`answers with ${what}, and with NaN, reach the client as they are`] = {
      async scenario(world) {
        const client = await world.open(habits);
        await world.look();
        await client.call('not-a-number');
        return seen(world, client);
      },
      expected: { lines: [expect.any(String), expect.any(String), expect.stringContaining('{"mean":NaN}')] },
    };
  }

  const stopping = {
    'a write in flight when the input closes is finished and answered': {
      async scenario(world) {
        const client = await world.open();
        // Longer than a server with nothing in hand is given.
        void client.call('write-later', { ms: 1.2 * config.health.stopGraceMs });
        await client.close();
        await world.until(() => client.child.stdout.readableEnded);
        return seen(world, client);
      },
      expected: { rows: 2 },
    },
    "the user's browser and a shared daemon live on": {
      async scenario(world) {
        const client = await world.open();
        await client.call('open', { name: 'daemon', detached: true, stdio: 'ignore' });
        // As Python's webbrowser and Node's exec leave them.
        await client.call('open', { name: 'firefox', detached: true, stdio: 'inherit' });
        await client.call('open', { name: 'xdg-open', stdio: 'ignore' });
        await client.close();
        await sleep(1.5 * config.health.stopGraceMs);
        return world.lines('programs').map(isAlive);
      },
      expected: [true, true, true],
    },
  };
  for (const saveOn of ['EOF', 'SIGINT', 'SIGTERM']) {
    stopping[`a server that saves on ${saveOn} has the time`] = {
      async scenario(world) {
        const client = await world.open({ saveOn, saveMs });
        if (saveOn === 'EOF') client.child.stdin.end();
        else client.child.kill(saveOn);
        return { exit: await client.exited, saved: world.lines('saved') };
      },
      expected: { exit: 0, saved: [`begun on ${saveOn}`, 'ended'] },
    };
  }

  const all = { ...health, ...checks, ...starting, ...messages, ...stopping };
  return Object.entries(all).map(([name, each]) => ({ name, config, ...each }));
}
