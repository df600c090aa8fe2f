// A real `systemd --user` for a scratch user, in a cgroup and a mount namespace of its own. It takes root.
import { accessSync, chmodSync, constants, existsSync, mkdirSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import which from 'which';

const SYSTEMD = '/lib/systemd/systemd';

const ENTER = `set -e
mount -t tmpfs tmpfs /run
mkdir -p /run/systemd/system
mount -t cgroup2 cgroup2 /sys/fs/cgroup
exec ${SYSTEMD} --user`;

function writableCgroup() {
  try {
    const [, mount] = /^\S+ (\S+) cgroup2 /m.exec(readFileSync('/proc/self/mounts', 'utf8'));
    const own = join(mount, /^0::(.*)/m.exec(readFileSync('/proc/self/cgroup', 'utf8'))[1]);
    accessSync(own, constants.W_OK);
    return own;
  } catch {
    return undefined;
  }
}

export const canRunSystemd = process.getuid?.() === 0 && existsSync(SYSTEMD) && writableCgroup() !== undefined;

/** Gives the sandbox a session. `login` starts its manager with a bare PATH, and `logout` ends it. */
export function userSystemd(box) {
  const runtime = join(box.userHome, 'run');
  mkdirSync(runtime, { mode: 0o700 });
  const shim = join(box.userHome, 'session/systemctl');
  Object.assign(box.env, { XDG_RUNTIME_DIR: runtime, PATH: `${join(shim, '..')}:${box.env.PATH}` });
  const systemctl = async (...args) => (await execa(shim, ['--user', ...args], { env: box.env, reject: false })).stdout;
  const cgroups = [];
  let manager;

  async function login() {
    cgroups.push(mkdtempSync(join(writableCgroup(), 'mm-')));
    const script = 'echo $$ >"$0/cgroup.procs" && exec unshare --cgroup --mount sh -c "$1"';
    const env = { HOME: box.userHome, XDG_RUNTIME_DIR: runtime, PATH: '/usr/bin:/bin' };
    manager = execa('sh', ['-c', script, cgroups.at(-1), ENTER], {
      env,
      extendEnv: false,
      reject: false,
      stdio: 'ignore',
    });
    // Outside that namespace, systemctl would find that the machine was not booted with systemd.
    box.write(shim, `#!/bin/sh\nexec nsenter --mount --target ${manager.pid} ${which.sync('systemctl')} "$@"\n`);
    chmodSync(shim, 0o700);
    await expect.poll(() => systemctl('is-system-running')).toMatch(/running|degraded/);
  }

  async function logout() {
    manager.kill();
    await manager;
  }

  onTestFinished(async () => {
    await logout();
    const remove = () => execa('find', [...cgroups, '-depth', '-type', 'd', '-delete'], { reject: false });
    await expect.poll(async () => (await remove()) && cgroups.filter(existsSync)).toEqual([]);
  });
  return { login, logout, systemctl };
}
