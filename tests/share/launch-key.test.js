import { expect, test } from 'vitest';
import { sharedLaunch } from '../../src/relay/host/shared-launch.ts';
import { sandbox } from '../support/sandbox.js';

test("windows whose envFile gave other values share no process, even where the client's entry is not found", () => {
  const { cwd, stateDir } = sandbox();
  const keyOf = (envFile, DATABASE) => {
    const definition = { transport: 'stdio', command: process.execPath, envFile };
    const launch = { ...definition, args: [], cwd, env: { DATABASE } };
    return sharedLaunch({ name: 'db', scope: true, project: cwd, stateDir, launch, definition, edited: [] }).key;
  };
  expect(keyOf(undefined, 'shop')).toBe(keyOf(undefined, 'blog'));
  expect(keyOf('${env:workspaceFolder}/.env', 'shop')).not.toBe(keyOf('${env:workspaceFolder}/.env', 'blog'));
});
