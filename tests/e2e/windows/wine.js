// Runs Windows' own Node under Wine, in a Debian root of its own, with no network but loopback.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { cache, installOnce } from '../../support/cache.js';

// Debian 12's Wine 8 lacks too much.
const DEBIAN = ['--variant=minbase', '--include=wine,wine64', 'trixie'];
const NODE = ['--platform', 'win-64', '--no-deps', 'nodejs=22.22.2'];

const debian = join(cache, 'wine');
const node = join(cache, 'node-windows');

/** With its own process ids too, so that nothing outlives the run. */
const NAMESPACES = ['--net', '--mount', '--pid', '--fork', '--kill-child'];

const ENVIRONMENT = {
  PATH: '/usr/sbin:/usr/bin:/sbin:/bin',
  HOME: '/tmp',
  XDG_RUNTIME_DIR: '/tmp',
  LANG: 'C.UTF-8',
  WINEPREFIX: '/prefix',
  WINEDEBUG: '-all',
  WINEDLLOVERRIDES: 'mscoree,mshtml=;winemenubuilder.exe=d',
  WINEPATH: 'C:\\Program Files\\nodejs',
};

const ENTER = `set -e
ip link set lo up
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
mount -t tmpfs tmpfs "$root/tmp"
`;

// A run writes to a layer of its own. Node cannot use a Unix pipe as its stdio under Wine, so its output goes to a file.
const RUN = `root=$1 layer=$2 node=$3 app=$4; shift 4
${ENTER}
mount -t overlay overlay -o "lowerdir=$root/prefix,upperdir=$layer/upper,workdir=$layer/work" "$root/prefix"
drive=$root/prefix/drive_c
mkdir -p "$drive/Program Files/nodejs" "$drive/app"
mount --bind -o ro "$node" "$drive/Program Files/nodejs"
mount --bind "$app" "$drive/app"
: >"$layer/output"
chroot "$root" sh -c 'cd /prefix/drive_c/app && exec wine "C:/Program Files/nodejs/node.exe" "$@"' sh "$@" \\
  </dev/null >>"$layer/output" 2>&1 &
tail -n +1 -f -s 0.2 --pid=$! "$layer/output"
wait $!`;

const BOOT = `root=$1
${ENTER}
chroot "$root" sh -c 'wine wineboot --init && wineserver --wait' </dev/null`;

const isolated = (script, args, options) =>
  execa('unshare', [...NAMESPACES, 'sh', '-c', script, 'sh', ...args], {
    env: ENVIRONMENT,
    extendEnv: false,
    ...options,
  });

export async function installWine() {
  await Promise.all([
    installOnce(debian, DEBIAN, () => execa('debootstrap', [...DEBIAN, debian])),
    installOnce(node, NODE, () => execa('micromamba', ['create', '-y', '-p', node, '-c', 'conda-forge', ...NODE])),
  ]);
  if (!existsSync(join(debian, 'prefix/system.reg'))) await isolated(BOOT, [debian]);
}

/** Runs `node.exe` with these arguments in `C:\app`, which is the folder `app`. */
export function runUnderWine(args, { app, scratch }) {
  for (const name of ['upper', 'work']) mkdirSync(join(scratch, name));
  return isolated(RUN, [debian, scratch, node, app, ...args], { stdio: 'inherit', reject: false });
}
