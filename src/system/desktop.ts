// Clients and init systems strip DISPLAY and the like from what they start, so on Linux we look for them further up.
import type { Environment } from '../core/servers.ts';
import { environmentOf, procFile } from './processes/proc.ts';
import { installedProgram } from './search-path.ts';

const DESKTOP_VARIABLE =
  /^(?:(?:WAYLAND_)?DISPLAY|XAUTHORITY|BROWSER|DBUS_SESSION_BUS_ADDRESS|DESKTOP_SESSION|(?:XDG|KDE|WSL)_\w+)$/;

const hasScreen = (env: Environment): boolean => Boolean(env.DISPLAY || env.WAYLAND_DISPLAY);

/** This process's environment, then those of the programs that started it, as long as they have the same home. */
function* lineage(own: Environment): Generator<Environment> {
  yield own;
  for (let pid = process.ppid; pid > 1; pid = Number(/^PPid:\s*(\d+)/m.exec(procFile(pid, 'status') ?? '')?.[1])) {
    const env = environmentOf(pid);
    if (!env || env.HOME !== own.HOME) return;
    yield env;
  }
}

/** A desktop tells systemd of its display, though often only after a unit such as ours has started. */
async function systemdEnvironment(own: Environment): Promise<Environment> {
  const systemctl = installedProgram('systemctl', own);
  if (!systemctl) return {};
  const [{ execa }, { parse }] = await Promise.all([import('execa'), import('dotenv')]);
  const env = { XDG_RUNTIME_DIR: `/run/user/${process.getuid?.()}`, ...own };
  const options = { env, extendEnv: false, reject: false, timeout: 5000, stdin: 'ignore' } as const;
  return parse((await execa(systemctl, ['--user', 'show-environment'], options)).stdout ?? '');
}

/** The environment in which a program can open a window before the user, or why there is none. */
export async function findDesktop(own: Environment): Promise<Environment | 'ssh' | 'no-desktop'> {
  const joined = (other: Environment): Environment => ({
    ...own,
    ...Object.fromEntries(Object.entries(other).filter(([name]) => DESKTOP_VARIABLE.test(name))),
  });
  for (const env of lineage(own)) {
    if (process.platform === 'linux' && hasScreen(env)) return joined(env);
    // The machine may well have a screen, but the user is not at it.
    if (env.SSH_CONNECTION) return 'ssh';
    if (process.platform !== 'linux' || env.WSL_DISTRO_NAME || env.BROWSER) return joined(env);
  }
  const session = await systemdEnvironment(own);
  return hasScreen(session) ? joined(session) : 'no-desktop';
}
