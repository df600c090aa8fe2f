// What a shared server sends of its own accord, and that names no call.
import { expect, test } from 'vitest';
import { sharing, WAIT } from './support.js';

const SECRET = 'plum-harbour-lantern-7';
const META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};
const WANTS_LOGS = { ...META, 'io.modelcontextprotocol/logLevel': 'debug' };
const log = (data) => ({ method: 'notifications/message', params: { level: 'error', logger: 'db', data } });
const OF_A = [
  log(`of a, with ${SECRET}`),
  log({ rows: ['of a'] }),
  { method: 'notifications/resources/updated', params: { uri: 'test://of a' } },
  { method: 'notifications/tasks/status', params: { taskId: 'of a' } },
  { method: 'notifications/indexed', params: { text: 'of a' } },
  { id: null, error: { code: -32600, message: 'of a' } },
];

const heardOfA = ({ lines }) => lines.filter((line) => line.includes('of a')).map((line) => JSON.parse(line));

async function pair(isStateless = false) {
  const { open, box } = sharing({ env: { API_KEY: SECRET, ...(isStateless && { STATELESS: '1' }) } });
  const [b, a] = [await open('b', { greets: !isStateless }), await open('a', { greets: !isStateless })];
  if (isStateless) for (const client of [b, a]) await client.request('server/discover', { _meta: META });
  const stored = async () =>
    (await box.json(['logs', 'one'])).lines.flatMap(({ kind, text }) => (kind === 'stderr' ? text : []));
  return { a, b, stored };
}

const ERAS = [
  { era: 'with a handshake', isStateless: false },
  { era: 'stateless', isStateless: true, meta: META, logging: WANTS_LOGS },
];

test.for(ERAS)("it is stored, and does not reach another client's call ($era)", async ({ isStateless, logging }) => {
  const { a, b, stored } = await pair(isStateless);
  await a.use('defer', { messages: OF_A }, logging);
  await b.use('release', {}, logging);
  expect(heardOfA(b)).toEqual([]);
  await expect
    .poll(stored, WAIT)
    .toEqual([
      expect.stringMatching(/^\[error\] db: of a, with (?!plum)/),
      '[error] db: {"rows":["of a"]}',
      '[notifications/resources/updated]',
      '[notifications/tasks/status]',
      '[notifications/indexed]',
      '[error] of a',
    ]);
  expect(a.stderr + b.stderr).not.toContain('of a');
});

test.for(ERAS)('the only client that has called gets all of it ($era)', async ({ isStateless, meta }) => {
  const { a, b } = await pair(isStateless);
  await a.use('defer', { messages: OF_A }, meta);
  await a.use('release', {}, meta);
  await b.request('tools/list', { _meta: meta });
  expect(heardOfA(a)).toMatchObject(OF_A);
  expect(heardOfA(b)).toEqual([]);
});

test('it does not reach the one client that is left', async () => {
  const { a, b } = await pair();
  await a.use('defer', { messages: OF_A });
  await a.close();
  await b.use('release');
  expect(heardOfA(b)).toEqual([]);
});

test('the end of an elicitation that a failed call asked for reaches that client', async () => {
  const { a, b } = await pair();
  const params = { elicitationId: 'of a' };
  await a.call('echo', { error: { code: -32042, message: 'Sign in', data: { elicitations: [params] } } });
  await b.use('notify', { method: 'notifications/elicitation/complete', params });
  await expect.poll(() => a.heard('notifications/elicitation/complete'), WAIT).toMatchObject([{ params }]);
  expect(heardOfA(b)).toEqual([]);
});

test('background work gets the roots of the client that began it', async () => {
  const { a, b } = await pair();
  [a.roots, b.roots] = [[{ uri: 'file:///a' }], [{ uri: 'file:///b' }]];
  await a.use('askLater', { method: 'roots/list', afterMs: 200 });
  await expect.poll(() => [a, b].flatMap((client) => client.heard('roots/list')), WAIT).toHaveLength(1);
  expect(b.heard('roots/list')).toEqual([]);
  await expect.poll(() => a.got('answer'), WAIT).toMatchObject([{ params: { roots: a.roots } }]);
});

test('a line of stderr goes whole to one relay, whoever calls meanwhile', async () => {
  const { a, b } = await pair();
  await b.use('echo');
  await a.use('mutter', { text: 'begun, ' });
  await expect.poll(() => a.stderr + b.stderr, WAIT).toContain('begun, ');
  const [first, other] = a.stderr.includes('begun, ') ? [a, b] : [b, a];
  await other.use('mutter', { text: 'ended\n' });
  await expect.poll(() => a.stderr + b.stderr, WAIT).toContain('ended');
  expect(first.stderr).toContain('begun, ended');
});
