// Runs Windows' own Node under Wine, in a Debian root of its own, with no network but loopback.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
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

const WINE_CRASHED = 75;
const TRIES = 5;
const LIMIT_MS = 15 * 60_000;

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
program=$!
crashed() { grep -q 'wineserver.*\\(crashed\\|Assertion\\)' "$layer/output"; }
( until crashed; do sleep 1; done; kill -9 $program ) &
tail -n +1 -f -s 0.2 --pid=$program "$layer/output"
if crashed; then exit ${WINE_CRASHED}; fi
wait $program`;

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

/**
 * Runs `node.exe` with these arguments in `C:\app`, which is the folder `app`. Now and then Wine's own server crashes,
 * and every program under it hangs. Only such a run is repeated, and never one in which a test has failed by itself.
 */
export async function runUnderWine(args, { app, scratch }) {
  for (let tries = 1; ; tries++) {
    const layer = mkdtempSync(join(scratch, 'layer-'));
    for (const name of ['upper', 'work']) mkdirSync(join(layer, name));
    const options = { stdio: 'inherit', reject: false, timeout: LIMIT_MS, killSignal: 'SIGKILL' };
    const result = await isolated(RUN, [debian, layer, node, app, ...args], options);
    const hasFailure = /✖[\s\S]*wineserver/.test(readFileSync(join(layer, 'output'), 'utf8'));
    rmSync(layer, { recursive: true, force: true });
    if (result.exitCode !== WINE_CRASHED || hasFailure || tries === TRIES) return result;
    console.error("Wine's server crashed, so this file starts again.");
  }
}
