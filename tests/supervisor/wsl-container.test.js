import { chmodSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { containerOf, killContainer } from '../../supervisor/process/container.ts';
import { peer, strictServer } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

const [OURS, STRANGERS] = ['0123456789ab', 'ba9876543210'];

/** Stands in for Windows' engine: it cannot write to a Linux path, ends its lines in CRLF, and runs a stranger's container. */
const ENGINE = `#!/bin/sh
[ "$1" != --context ] || shift 2
case $1 in
  run)
    case "$*" in *--cidfile*) echo 'The system cannot find the path specified.' >&2; exit 125 ;; esac
    echo "label=$3" >"$HOME/label"
    exec "${process.execPath}" "${strictServer}" ;;
  ps)
    [ "$4" != "$(cat "$HOME/label")" ] || printf '${OURS}\\r\\n'
    [ "$3" = --filter ] && [ -z "$IGNORES_FILTERS" ] || printf '${STRANGERS}\\r\\n' ;;
  kill) echo "$2" >>"$HOME/killed" ;;
esac`;

function wsl() {
  const box = sandbox();
  const program = (path, text) => chmodSync(box.write(path, text), 0o755);
  const at = (path) => join(box.userHome, path);
  program('windows/docker.exe', ENGINE);
  program('script/docker', '#!/bin/sh\nexec docker.exe "$@"');
  program('native/docker', '#!/bin/sh\nexit 0');
  mkdirSync(at('link'));
  symlinkSync(at('windows/docker.exe'), at('link/docker'));
  box.write('killed', '');
  const envWith = (folder) => ({
    ...box.env,
    STRICT_DIR: box.cwd,
    PATH: `${at(folder)}:${at('windows')}:/usr/bin:/bin`,
  });
  return { box, envWith, killed: () => readFileSync(at('killed'), 'utf8').trim() };
}

describe.runIf(process.platform === 'linux')("Windows' container engine under WSL", () => {
  test.each([
    ['docker.exe', 'windows', 'leaves'],
    ['docker', 'link', 'leaves'],
    ['docker', 'script', 'kills the relay'],
  ])(
    '%s from the %s folder serves, and only its container is killed when the client %s',
    async (command, folder, end) => {
      const { box, envWith, killed } = wsl();
      const argv = [command, '--context', 'desktop', 'run', '-i', '--name', 'notes', 'image'];
      const client = peer(box, ['run', 'notes', '--', ...argv], { env: envWith(folder) });
      await client.greet();
      expect(await client.toolNames()).toContain('echo');
      if (end === 'leaves') await client.close();
      else client.child.kill('SIGKILL');
      await vi.waitFor(() => expect(killed()).toBe(OURS), 20_000);
    },
  );

  test('a Linux engine beside it still gets a file for the id', () => {
    const { box, envWith } = wsl();
    const { args } = containerOf({ command: 'docker', args: ['run', 'image'], cwd: box.cwd, env: envWith('native') });
    expect(args[1]).toBe('--cidfile');
  });

  test.each([
    [{}, OURS],
    [{ IGNORES_FILTERS: '1' }, ''],
  ])('an engine with %j has "%s" killed', async (variables, expected) => {
    const { box, envWith, killed } = wsl();
    const env = { ...envWith('windows'), ...variables };
    const container = containerOf({ command: 'docker.exe', args: ['run', 'image'], cwd: box.cwd, env });
    box.write('label', `label=${container.args[2]}`);
    await killContainer(container, env);
    expect(killed()).toBe(expected);
  });
});
