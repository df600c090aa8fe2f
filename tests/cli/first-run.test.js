import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { createProgram } from '../../src/cli/program.ts';
import { commandLine } from '../../src/core/text.ts';
import { isAlive, strict, strictServer } from '../support/peer.js';
import { bin, sandbox } from '../support/sandbox.js';

const claudeWith = (box) =>
  box.write('.claude.json', { mcpServers: { mine: { command: process.execPath, args: [strictServer] } } });

function started(box) {
  const child = box.cli(['start']);
  const output = { text: '' };
  child.stdout.on('data', (chunk) => {
    output.text += chunk;
  });
  const stop = () => child.kill('SIGINT') && child;
  onTestFinished(stop);
  return { child, output, stop };
}

/** Runs the command with a terminal for its input and output. */
async function inTerminal(box, args, env) {
  const line = commandLine([process.execPath, bin, ...args]);
  return (
    await execa('script', ['-qec', line, '/dev/null'], { cwd: box.cwd, env: { ...box.env, ...env }, extendEnv: false })
  ).stdout;
}

test('on a machine without servers, start supervises an example that can be crashed', { tags: 'posix' }, async () => {
  const box = sandbox();
  const { child, output, stop } = started(box);
  await expect.poll(() => output.text).toContain('Press Enter');
  expect(output.text).toMatch(/bundled-example +mcp-manager +connected/);
  expect(output.text).toContain(
    `claude mcp add --scope user mcp-manager -- ${commandLine([process.execPath, bin])} serve\n`,
  );
  child.stdin.write('\n');
  await expect.poll(() => output.text).toMatch(/exit code 1.*asked to crash.*Process \d+ is answering/s);
  const [{ pid, restarts }] = (await box.json(['status'])).servers;
  expect([restarts, (await stop()).exitCode, isAlive(pid)]).toEqual([1, 0, false]);
});

test("start lists the machine's own servers, and runs none of them", async () => {
  const box = sandbox();
  claudeWith(box);
  const { output } = started(box);
  await expect.poll(() => output.text).toContain('claude mcp add');
  expect(output.text).toMatch(/mine +claude-code +unsupervised/);
  expect(output.text).not.toContain('example');
});

test('setup changes nothing unasked; with --yes it adopts and registers, and two undos take that back', async () => {
  const box = sandbox();
  const file = claudeWith(box);
  const original = readFileSync(file, 'utf8');
  expect((await box.cli(['setup'])).stdout).toMatch(/Found 1 client.*\n\+ .*"run".*add --yes/s);
  expect([readFileSync(file, 'utf8'), existsSync(join(box.stateDir, 'bin'))]).toEqual([original, false]);

  expect((await box.cli(['setup', '--yes'])).exitCode).toBe(0);
  expect((await box.json(['inventory'])).servers).toMatchObject([
    { name: 'mine', supervised: true },
    { name: 'mcp-manager', isManager: true },
  ]);
  expect((await box.cli(['setup', '--yes'])).stdout).toContain('Nothing was changed.');
  await box.cli(['undo']);
  await box.cli(['undo']);
  expect(readFileSync(file, 'utf8')).toBe(original);
});

test('with no arguments, a terminal gets the status and the next step, in colour unless NO_COLOR is set', {
  tags: 'linux',
}, async () => {
  const box = sandbox();
  claudeWith(box);
  expect(await inTerminal(box, [], { NO_COLOR: '1' })).toMatch(/unsupervised.*Next: mcp-manager setup/s);
  const server = strict(box);
  server.set('broken', 'Error: API_KEY environment variable is required');
  await server.relay().greet();
  expect(await inTerminal(box, [])).toContain('\u001b[1mmcp-manager diagnose strict');
  expect((await box.cli(['status'], { env: { CI: 'true' } })).stdout).not.toContain('\u001b');
});

test.each([
  [['stauts'], 2, 'Did you mean status?'],
  [['restart'], 2, 'or --all'],
  [['history', 'x', '--limit', 'many'], 2, 'whole number'],
  [['history', 'mien'], 1, 'Did you mean "mine"?'],
])('a mistake gets a message and no stack: %j', async (args, exitCode, message) => {
  const box = sandbox();
  claudeWith(box);
  const result = await box.cli(args);
  expect(result).toMatchObject({ exitCode, stderr: expect.stringContaining(message) });
  expect(result.stderr).not.toMatch(/^\s+at /m);
});

test("every command's help has examples", async () => {
  const program = await createProgram();
  const lacksExamples = (command) => {
    const help = [];
    command.configureOutput({ writeOut: (text) => help.push(text) }).outputHelp();
    return !help.join().includes('Examples:');
  };
  expect(
    program
      .createHelp()
      .visibleCommands(program)
      .filter(lacksExamples)
      .map((command) => command.name()),
  ).toEqual(['help']);
});

test.each([['doctor'], ['probe', '--all']])('%s names a broken config once', async (...args) => {
  const box = sandbox({ servers: { a: { tools: { denny: [] } } } });
  expect((await box.cli(args)).stdout.match(/mcp-manager\.config\.json/g)).toHaveLength(1);
});

test('the built command runs by itself, as npm links it', async () => {
  expect((await execa(bin, ['--version'], { env: sandbox().env, extendEnv: false })).stdout).toMatch(/^\d+\.\d+\.\d+/);
});

test('the help describes the everyday commands and names the others, which help --all describes', async () => {
  const box = sandbox();
  const [folded, all] = await Promise.all([box.cli(['--help']), box.cli(['help', '--all'])]);
  expect(folded.stdout).toMatch(/Everyday commands:\n {2}setup .*More commands.*\bpurge\b/s);
  expect([folded, all].map(({ stdout }) => stdout.includes('for good'))).toEqual([false, true]);
});

test('--client and --clients are one option', async () => {
  const box = sandbox();
  await box.cli(['add', 'db', '--client', 'cursor', '--clients', 'codex,zed', '--', 'db']);
  const { files } = await box.json(['apply', '--clients', 'cursor', '--client', 'codex']);
  expect(files.map(({ client }) => client).sort()).toEqual(['codex', 'cursor']);
});
