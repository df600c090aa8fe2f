import { expect, test } from 'vitest';
import { parseLeniently } from '../../src/protocol/message.ts';
import { Notices } from '../../src/relay/routing/notices.ts';

const response = (members) => parseLeniently(Buffer.from(`{"jsonrpc":"2.0","id":1,${members}}\n`))[0];
const NOTICE = '{"type":"text","text":"Gone."}';

function pending() {
  const notices = new Notices();
  notices.set('state', 'Gone.');
  return notices;
}

test.each([
  [{}, true],
  [{ outputSchema: { type: 'object', properties: {}, required: ['n'], additionalProperties: true } }, true],
  [{ outputSchema: { type: 'object', additionalProperties: false } }, false],
  [{ outputSchema: { type: 'object', additionalProperties: { type: 'number' } } }, false],
  [undefined, false],
])('for the tool %j, a notice joins the structured content: %s, and no other byte changes', (tool, joins) => {
  const told = pending().addTo(
    response('"result":{"content":[ ],"structuredContent":{"n":18446744073709551615,"m":NaN}}'),
    tool,
  );
  const structured = `{"n":18446744073709551615,"m":NaN${joins ? ',"mcp-manager":"Gone."' : ''}}`;
  expect(String(told.bytes)).toBe(
    `{"jsonrpc":"2.0","id":1,"result":{"content":[ ${NOTICE}],"structuredContent":${structured}}}\n`,
  );
});

test.each(['"error":{"code":1}', '"result":{"task":{}}'])('%s leaves the notice for the next result', (members) => {
  const [notices, answer] = [pending(), response(members)];
  expect([notices.addTo(answer, {}), notices.isEmpty]).toEqual([answer, false]);
});
