// @module-tag posix
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { tellingVariables } from '../../../src/relay/lazy/variables.ts';
import { sandbox } from '../../support/sandbox.js';

afterEach(() => vi.unstubAllEnvs());

/** What counts of an environment that the relay has inherited. */
function telling(env, declared = {}) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return Object.fromEntries(tellingVariables(env, () => declared));
}

const OF_A_TERMINAL = {
  TERM_PROGRAM: 'WarpTerminal',
  WARP_TERMINAL_SESSION_UUID: '8c1f0e2a',
  WARP_FOCUS_URL: 'warp://session/8c1f0e2a',
  WSL_INTEROP: '/run/WSL/412_interop',
  __MISE_SESSION: 'eAHrXpOTn5iSWhJfkpqbn5JZNGH',
  _P9K_TTY: '/dev/pts/3',
  GHOSTTY_SURFACE_ID: '0x12',
  TERMINATOR_UUID: 'urn:uuid:1',
  SWAYSOCK: '/run/user/1000/sway-ipc.1000.812.sock',
  SOME_NEW_SHELL_PID: '4711',
};

test('what only tells one terminal from the next does not count, unless the entry sets it', () => {
  expect(telling(OF_A_TERMINAL)).toEqual({});
  expect(telling(OF_A_TERMINAL, { SWAYSOCK: '' })).toEqual({ SWAYSOCK: OF_A_TERMINAL.SWAYSOCK });
  expect(tellingVariables({ SHOP_SESSION_ID: 'from the inventory' }, () => ({}))).toHaveLength(1);
});

test('settings and secrets with similar names count', () => {
  const settings = {
    ALLOW_SHELL: '1',
    BW_SESSION: 'c2VjcmV0',
    CONTEXT_WINDOW: '8000',
    DOCKER_HOST: 'unix:///run/user/1000/docker.sock',
    PROJECT_ID: '12345',
    WARP_API_KEY: 'wk-1',
    _JAVA_OPTIONS: '-Dtools=all',
  };
  expect(telling({ ...settings, TERM_PROGRAM: 'WarpTerminal' })).toEqual(settings);
});

test("PATH counts by where a shell's own link leads", () => {
  const { userHome } = sandbox();
  const pathOf = (shell, version) => {
    mkdirSync(join(userHome, version, 'bin'), { recursive: true });
    symlinkSync(join(userHome, version), join(userHome, shell));
    return telling({ PATH: `${join(userHome, shell, 'bin')}:/usr/bin:/usr/bin` }).PATH;
  };
  expect(pathOf('812_1767000001', 'v22')).toBe(`${userHome}/v22/bin:/usr/bin`);
  expect(pathOf('907_1767000002', 'v24')).toBe(`${userHome}/v24/bin:/usr/bin`);
});
