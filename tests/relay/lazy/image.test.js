// @module-tag posix
import { chmodSync, readFileSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { expect, test } from 'vitest';
import { cacheKeyOf } from '../../../src/relay/lazy/cache-key.ts';
import { sandbox } from '../../support/sandbox.js';

/** A user whose `docker` is a script, which knows the image that `pull` last gave it. */
function dockerUser() {
  const box = sandbox();
  const script = '#!/bin/sh\necho "$*" >"$HOME/asked"\ncat "$HOME/image.json"\n';
  const docker = box.write('bin/docker', script);
  chmodSync(docker, 0o755);
  const PATH = dirname(docker) + delimiter + box.env.PATH;
  return {
    ...box,
    pull: (Id, Entrypoint = ['node', 'index.js']) => box.write('image.json', [{ Id, Config: { Entrypoint } }]),
    keyOf(line, env, cwd = box.cwd) {
      const launch = { transport: 'stdio', command: 'docker', args: line.split(' '), cwd };
      return cacheKeyOf({ ...launch, env: { ...box.env, PATH, ...env } }, { ...box, declared: () => ({}) });
    },
  };
}

test("a container's answers go by its image and the variables that it is given, in any project", () => {
  const { pull, keyOf, write, userHome } = dockerUser();
  const file = write('tools.env', 'MODE=all\nREGION\n');
  const line = `run -i --rm -e TOKEN --env-file ${file} acme/server stdio`;
  pull('sha256:1');
  const key = keyOf(line, { TOKEN: 'a' });
  expect([key.isComplete, readFileSync(`${userHome}/asked`, 'utf8')]).toEqual([true, 'image inspect acme/server\n']);
  expect(keyOf(line, { TOKEN: 'a', OTHER: '1' }, userHome)).toEqual(key);
  expect(keyOf(line, { TOKEN: 'b' })).not.toEqual(key);
  expect(keyOf(line, { TOKEN: 'a', REGION: 'eu' })).not.toEqual(key);
  pull('sha256:2');
  expect(keyOf(line, { TOKEN: 'a' })).not.toEqual(key);
});

test('a container is started where its image does not settle what it serves', () => {
  const { pull, keyOf } = dockerUser();
  expect(keyOf('run -i not-pulled').isComplete).toBe(false);
  pull('sha256:1');
  for (const line of ['run -v .:/app a', 'run --pull=always a', 'run -p 80:80 a', 'run node npx b', 'exec -i a b'])
    expect(keyOf(line).isComplete, line).toBe(false);
  pull('sha256:1', ['mcp-proxy']);
  expect(keyOf('run -i a').isComplete).toBe(false);
});
