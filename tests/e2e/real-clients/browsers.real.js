// However a browser server or its relay ends, its browser goes too.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { isAlive, peer } from '../../support/peer.js';
import { sandbox } from '../../support/sandbox.js';
import { program } from './programs.js';

const CHROMIUM = '/usr/bin/chromium';
const SERVERS = {
  'playwright-mcp': {
    args: ['--no-sandbox', '--executable-path', CHROMIUM],
    call: ['browser_evaluate', { function: '() => 1' }],
  },
  'chrome-devtools-mcp': {
    args: [
      '--no-usage-statistics',
      '--no-performance-crux',
      `--executable-path=${CHROMIUM}`,
      '--chrome-arg=--no-sandbox',
    ],
    call: ['list_pages', {}],
  },
};

const ENDINGS = {
  'the client leaves': ({ client }) => client.close(),
  'the server is killed': ({ pid }) => process.kill(pid, 'SIGKILL'),
  'the relay is killed, with the server frozen and then killed': async ({ client, pid }) => {
    process.kill(pid, 'SIGSTOP');
    client.child.kill('SIGKILL');
    await client.exited;
    process.kill(pid, 'SIGKILL');
  },
};

function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return '';
  }
}

/** Chromium's helpers overwrite their environment, but their command lines name the profile. */
const browsersOf = ({ userHome }) =>
  readdirSync('/proc').filter(
    (pid) =>
      /^chrom/.test(readProc(pid, 'comm')) &&
      !readProc(pid, 'cmdline').includes('-mcp') &&
      (readProc(pid, 'environ') + readProc(pid, 'cmdline')).includes(userHome) &&
      isAlive(pid),
  );

describe.each(Object.entries(SERVERS))('%s', (name, { args, call }) => {
  test.each(Object.keys(ENDINGS))('leaves no browser when %s', async (ending) => {
    const box = sandbox();
    const env = { TMPDIR: box.userHome, CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' };
    const client = peer(box, ['run', 'browser', '--', program(name), '--headless', '--isolated', ...args], { env });
    await client.greet({ capabilities: {} });
    expect((await client.call(...call)).result.isError).toBeFalsy();
    const [{ pid }] = (await box.json(['status'])).servers;
    await sleep(1000);
    expect(browsersOf(box).length).toBeGreaterThan(2);
    await ENDINGS[ending]({ client, pid });
    await expect.poll(() => browsersOf(box), { timeout: 30_000 }).toEqual([]);
  });
});
