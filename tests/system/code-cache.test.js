import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { asBundle } from '../../src/system/bundles.ts';
import { bin, sandbox } from '../support/sandbox.js';

const CACHE = `cli.cjs.node${Number.parseInt(process.versions.node, 10)}-${process.arch}.cache`;

/** The real bin, before a command line that says one word. */
function install() {
  const box = sandbox();
  const dist = join(box.userHome, 'install/dist');
  cpSync(bin, join(dist, 'mcp-manager.cjs'));
  const say = (word) =>
    writeFileSync(join(dist, 'cli.cjs'), asBundle(`module.exports.runCli = () => console.log('${word}')`));
  const run = async () => (await execa(process.execPath, [join(dist, 'mcp-manager.cjs'), 'status'], { all: true })).all;
  say('one');
  return { dist, cache: join(dist, CACHE), say, run };
}

test('the first run leaves a cache, which serves until the bundle changes, even to one of the same length', async () => {
  const { dist, cache, say, run } = install();
  expect(await run()).toBe('one');
  const { ino } = statSync(cache);
  expect(await run()).toBe('one');
  expect(statSync(cache).ino).toBe(ino);

  say('two');
  expect(await run()).toBe('two');
  expect(statSync(cache).ino).not.toBe(ino);
  expect(readdirSync(dist).sort()).toEqual(['cli.cjs', CACHE, 'mcp-manager.cjs']);
});

test('a cache that V8 refuses is replaced', async () => {
  const { cache, run } = install();
  await run();
  const damaged = readFileSync(cache).fill(0, 0, 16);
  writeFileSync(cache, damaged);
  expect(await run()).toBe('one');
  expect(readFileSync(cache).equals(damaged)).toBe(false);
});

test('a cache that can be neither read nor written goes unmentioned', async () => {
  const { dist, cache, run } = install();
  mkdirSync(cache);
  expect(await run()).toBe('one');
  expect(readdirSync(dist)).toHaveLength(3);
});
