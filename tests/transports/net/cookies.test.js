import { expect, test } from 'vitest';
import { CookieJar } from '../../../src/transports/net/cookies.ts';
import { bridge, call, greeted, httpServer, result, sessionHandler, sessionServer } from '../support.js';

const SITE = 'https://mcp.example.com';
const SERVER_DATE = 'Sat, 01 Jan 2000 00:00:00 GMT';

test.each([
  [['a=1; Expires=Sat, 08 Jan 2000 00:00:00 GMT; Path=/', 'b=x=='], '/v1/mcp', 'b=x==; a=1'],
  [['a=1', 'a=2'], '/v1/mcp', 'a=2'],
  [['a=1', 'a=; Max-Age=0'], '/v1/mcp', undefined],
  [['a=1', 'a=; Expires=Thu, 01-Jan-1970 00:00:00 GMT'], '/v1/mcp', undefined],
  [['a=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT'], '/v1/mcp', 'a=1'],
  [['a=1; Expires=never; Domain=example.com; HttpOnly; Secure'], '/v1/messages', 'a=1'],
  [['a=1'], '/v10/mcp', undefined],
  [['a=1; Secure', 'b=2'], 'http://mcp.example.com/v1/mcp', 'b=2'],
  [['', 'nameless', `long=${'x'.repeat(5000)}`, 'bad=\u0001', 'a=1'], '/v1/mcp', 'a=1'],
])('after the cookies %#, %s gets the right ones', (lines, target, sent) => {
  const jar = new CookieJar(() => {});
  jar.store(new URL('/v1/mcp', SITE), lines, SERVER_DATE);
  expect(jar.headerFor(new URL(target, SITE))).toBe(sent);
});

test('a jar keeps the 50 cookies that were set last', () => {
  const jar = new CookieJar(() => {});
  const pairs = Array.from({ length: 60 }, (_, index) => `c${index}=1`);
  jar.store(new URL(SITE), pairs);
  expect(jar.headerFor(new URL(SITE))).toBe(pairs.slice(10).join('; '));
});

test("the server's cookies join the entry's, are made known to the redactor, and end with the session", async () => {
  const set = { 'set-cookie': ['route="machine-7"', 'visit=renewed'] };
  const server = await sessionServer({ 'tools/call': ({ message, reply }) => reply(200, result(message.id), set) });
  const secrets = [];
  const options = { headers: { Cookie: 'visit=first; key=mine' }, onSecret: (secret) => secrets.push(secret) };
  const link = await greeted(server.url, options);
  for (const id of [1, 2]) await link.ask(call(id));
  await (await greeted(server.url, options)).ask(call(1));
  expect(server.sent('tools/call').map(({ headers }) => headers.cookie)).toEqual([
    'visit=first; key=mine',
    'key=mine; route="machine-7"; visit=renewed',
    'visit=first; key=mine',
  ]);
  expect(secrets.slice(0, 2)).toEqual(['machine-7', 'renewed']);
});

test('a cookie that comes with a redirect goes to its target', async () => {
  const serve = sessionHandler();
  const server = await httpServer((seen) =>
    seen.headers.cookie === 'seen=1' ? serve(seen) : seen.reply(307, '', { location: '/mcp', 'set-cookie': 'seen=1' }),
  );
  expect(await (await bridge(server.url)).ask(call(1))).toHaveProperty('result');
});
