import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { resolveLaunch } from '../../src/config/resolve.ts';
import { readSecrets } from '../../src/config/secrets.ts';
import { parseDefinition } from '../../src/core/definition.ts';
import { Redactor } from '../../src/core/redaction/redactor.ts';
import { readEntries } from '../../src/inventory/entries.ts';
import { extractSecrets, storeSecrets } from '../../src/inventory/secrets.ts';
import { removeServerTool } from '../../tools/remove-server.ts';
import { saveServerTool } from '../../tools/save-server.ts';
import { bin, sandbox } from '../support/sandbox.js';

const LOCAL = { command: 'db', args: ['--token', 'FAKE-token-1', '-v'], env: { API_KEY: 'FAKE-key-2', MODE: 'ro' } };
const REMOTE = { url: 'https://x.test/mcp?api_key=FAKE-key-3', headers: { Authorization: 'Bearer FAKE-token-4' } };

function setUp(answer = 'unavailable') {
  const box = sandbox({ servers: { local: LOCAL, remote: REMOTE } });
  const questions = [];
  const confirm = async (question) => questions.push(question) && answer;
  const save = (input) => saveServerTool.run(input, { ...box.context, confirm });
  const entry = (name) => readEntries(box.stateDir).get(name);
  const launch = (definition) => resolveLaunch(parseDefinition(definition), box.context);
  return { box, questions, save, entry, launch };
}

describe('consent', () => {
  test.each([
    { name: 'new', command: 'x' },
    { name: 'local', command: 'x' },
    { name: 'local', args: [] },
    { name: 'local', env: { NODE_OPTIONS: '-r x' } },
    { name: 'local', env: { API_KEY: 'FAKE-other-5' } },
    { name: 'local', cwd: '/tmp' },
    { name: 'remote', url: 'https://elsewhere.test' },
    { name: 'remote', headers: { X: '${secret:OTHER}' } },
  ])('%j is not saved without it', async (input) => {
    for (const answer of ['no', 'unavailable']) {
      const { box, save, questions } = setUp(answer);
      const result = await save(input);
      expect([result.isError, questions.length]).toEqual([true, 1]);
      expect(JSON.stringify([result, questions])).not.toContain('FAKE');
      expect(Object.fromEntries(readEntries(box.stateDir))).toEqual({ local: LOCAL, remote: REMOTE });
      expect(readSecrets(box.stateDir)).toEqual({});
    }
  });

  test('the question shows what will run, and a yes saves it', async () => {
    const { save, entry, questions } = setUp('yes');
    const definition = { command: 'sh', args: ['-c', 'a\nb'], env: { MODE: 'rw' } };
    await save({ name: 'new', ...definition });
    expect(questions[0]).toContain('runs: ["sh","-c","a\\nb"]\n  env: {"MODE":"rw"}');
    expect(entry('new')).toEqual(definition);
  });

  test('the commands returned in its place make the same change', { tags: 'posix' }, async () => {
    const { box, save, entry, launch } = setUp();
    const definition = { command: 'db', args: ["it's $HOME", '--'], env: { API_KEY: 'FAKE-key-6' }, why: 'a "b"' };
    const { data } = await save({ name: 'my db', ...definition });
    const script = data.commands.join('\n').replace(/^mcp-manager/gm, `'${process.execPath}' '${bin}'`);
    await execa('sh', ['-ec', script], { env: box.env, extendEnv: false, input: 'FAKE-key-6' });
    expect(launch(entry('my db'))).toEqual(launch(definition));
    expect(entry('my db').why).toBe('a "b"');
  });

  test('notes, fewer clients and the removal of an entry without limits need none', async () => {
    const { box, save, entry, questions } = setUp();
    await save({ name: 'local', why: 'tests', clients: [] });
    await removeServerTool.run({ name: 'remote' }, box.context);
    expect([entry('local'), entry('remote'), questions]).toMatchObject([{ why: 'tests', clients: [] }, undefined, []]);
  });
});

describe('masks', () => {
  test.each([
    ['local', LOCAL],
    ['remote', REMOTE],
  ])('saving %s as it was shown keeps its secrets', async (name, definition) => {
    const { save, entry, launch, questions } = setUp();
    await save({ name, ...new Redactor().data(definition), why: 'edited' });
    expect([launch(entry(name)), questions]).toEqual([launch(definition), []]);
    expect(JSON.stringify(entry(name))).not.toMatch(/FAKE|redacted/);
  });

  test('a masked argument follows its flag', async () => {
    const { save, entry, launch } = setUp('yes');
    await save({ name: 'local', args: ['-q', '-v', '--token', '[redacted]'] });
    expect(launch(entry('local')).args).toEqual(['-q', '-v', '--token', 'FAKE-token-1']);
  });

  test.each([
    { name: 'local', env: { NEW: '[redacted]' } },
    { name: 'remote', url: 'https://elsewhere.test/mcp?api_key=[redacted]' },
  ])('a mask that stands for nothing is refused in %j', async (input) => {
    await expect(setUp('yes').save(input)).rejects.toThrow('matches no stored value');
  });
});

describe('moving secrets', () => {
  test.each([
    {
      command: 'x',
      args: ['postgres://sam:FAKE-pass@db/app', '--api-key=FAKE-1', '-H', 'Authorization: Bearer FAKE-22222'],
    },
    { command: 'x', args: ['1', '--password', '1'], env: { TOKEN: 'FAKE-$&-1', PORT: '1', B_TOKEN: '${env:B}' } },
    { command: 'x', env: { 'a.token': 'FAKE-1', 'a-token': 'FAKE-2', URL: '${env:U:-x}?token=FAKE-3' } },
    { command: 'x', args: ['FAKE-repeated-1234'], env: { TOKEN: 'FAKE-repeated-1234' } },
    REMOTE,
  ])('%j launches as before, with no secret left in it', async (definition) => {
    const { box, launch } = setUp();
    box.context.env.B = 'b';
    const { entry, secrets } = extractSecrets('a', definition, {});
    await storeSecrets(box.stateDir, secrets);
    expect(JSON.stringify(entry)).not.toContain('FAKE');
    expect(launch(entry)).toEqual(launch(definition));
    expect(extractSecrets('a', entry, secrets)).toEqual({ entry, secrets: {} });
  });

  test('a stored secret is reused but never overwritten', () => {
    const move = (TOKEN) => extractSecrets('a', { env: { TOKEN } }, { A_TOKEN: 'first' });
    expect(move('first')).toEqual({ entry: { env: { TOKEN: '${secret:A_TOKEN}' } }, secrets: {} });
    expect(move('second')).toEqual({
      entry: { env: { TOKEN: '${secret:A_TOKEN_2}' } },
      secrets: { A_TOKEN_2: 'second' },
    });
  });
});
