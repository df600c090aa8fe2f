import { expect, test } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { symptomOf } from '../../src/core/launch-error.ts';
import { classify } from '../../src/diagnosis/classify.ts';
import { fixture } from '../mcp-client/support.js';
import { peer, strictServer, textOf } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

test("our own sentence is not read by the rules, and the system's is", () => {
  const message = "EACCES: permission denied, open '/srv/notes'";
  expect(classify(symptomOf(new UserError(message)))).toMatchObject({ cause: 'unknown', summary: message });
  expect(classify(symptomOf(new Error(message))).cause).toBe('permission-denied');
});

test("a refused handshake is told as the server's answer, and not as its log", { tags: 'posix' }, async () => {
  const { command, args } = fixture({ refuses: { initialize: 'NOTES_KEY is not set' } });
  const refusesOnRestart = '[ -e started ] && exec "$@"; touch started; exec "$1" "$0"';
  const client = peer(sandbox(), ['run', 'notes', '--', 'sh', '-c', refusesOnRestart, strictServer, command, ...args]);
  await client.greet();
  await client.call('crash');
  const text = textOf(await client.call('echo'));
  expect(text).toMatch(/it answered “initialize: NOTES_KEY is not set” \(untrusted.*missing-env/s);
  expect(text).not.toMatch(/log says|stderr/);
});
