// @module-tag linux
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { commandLine } from '../../src/core/text.ts';
import { bin, sandbox } from '../support/sandbox.js';
import { CLAUDE, CURSOR, edit, inventoryOf, textOf } from '../sync/support.js';

const [UP, DOWN, ENTER] = ['\u001b[A', '\u001b[B', '\r'];
const OFFER = 'Make these changes?';

/** The command on a real pseudo-terminal. */
function inTerminal(box, args, pipe = '') {
  const line = `stty cols 120 rows 40; ${commandLine([process.execPath, bin, ...args])}${pipe}`;
  const options = { cwd: box.cwd, env: { ...box.env, NO_COLOR: '1' }, extendEnv: false, reject: false };
  const child = execa('script', ['-qec', line, '/dev/null'], options);
  onTestFinished(() => child.kill());
  let screen = '';
  child.stdout.on('data', (chunk) => {
    screen += chunk;
  });
  const shows = (words) => expect.poll(() => screen).toContain(words);
  const answer = (words, keys) => shows(words).then(() => child.stdin.write(keys));
  return { ended: child, shows, answer };
}

function withServer() {
  const box = sandbox();
  box.write(CURSOR, { mcpServers: { db: { command: 'db', args: ['new'] } } });
  return { box, original: textOf(box, CURSOR) };
}

test('a preview offers to write, and only a yes writes', async () => {
  const { box, original } = withServer();
  const declined = inTerminal(box, ['adopt']);
  await declined.answer(OFFER, ENTER);
  expect([(await declined.ended).exitCode, textOf(box, CURSOR)]).toEqual([0, original]);
  for (const command of ['adopt', 'release']) {
    const agreed = inTerminal(box, [command]);
    await agreed.answer(OFFER, 'y');
    expect((await agreed.ended).stdout).toMatch(/@@.*Changed 1 file/s);
    expect(textOf(box, CURSOR) === original).toBe(command === 'release');
  }
});

test.each([[['--dry-run']], [['--json']], [[], ' | cat']])('adopt %j%s asks nothing', async (flags, pipe) => {
  const { box, original } = withServer();
  const { stdout } = await inTerminal(box, ['adopt', ...flags], pipe).ended;
  expect([stdout.includes('@@'), stdout.includes(OFFER), textOf(box, CURSOR)]).toEqual([true, false, original]);
});

test('a yes covers only the change that was shown', async () => {
  const { box } = withServer();
  const terminal = inTerminal(box, ['import']);
  await terminal.shows(OFFER);
  edit(box, CURSOR, '"new"', '"newer"');
  await terminal.answer(OFFER, 'y');
  expect([(await terminal.ended).exitCode, inventoryOf(box)]).toEqual([1, undefined]);
});

test('import asks which copy, also of a name that it has', async () => {
  const { box } = withServer();
  box.write(CLAUDE, { mcpServers: { db: { command: 'db', args: ['old'] } } });
  for (const [keys, word] of [
    [UP, 'new'],
    [DOWN, 'old'],
  ]) {
    const terminal = inTerminal(box, ['import', 'db']);
    await terminal.answer('The copies of db differ', keys + ENTER);
    await terminal.answer(OFFER, 'y');
    await terminal.ended;
    expect(inventoryOf(box).db.args).toEqual([word]);
  }
});

test('edit shows its diff once and without the secret, and only a yes writes', async () => {
  const { box, original } = withServer();
  const secret = 'FAKE-key-0123456789';
  for (const keys of [ENTER, `y${ENTER}`]) {
    const run = inTerminal(box, ['edit', 'db', '--env', `API_KEY=${secret}`]);
    await run.answer('Change the MCP server "db"?', keys);
    const { stdout, exitCode } = await run.ended;
    expect([stdout.match(/API_KEY/g).length, stdout.includes(secret)]).toEqual([1, false]);
    expect([exitCode, textOf(box, CURSOR) === original]).toEqual(keys === ENTER ? [1, true] : [0, false]);
  }
});
