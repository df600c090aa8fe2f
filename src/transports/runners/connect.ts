import { readdirSync, rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { connectProcess } from '../../../supervisor/process/connect.ts';
import { attempt } from '../../core/attempt.ts';
import { DAY_MS, within } from '../../core/clock.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import {
  RUNNER_INSTALL_FORMAT,
  type RunnerInstall,
  readRunnerInstall,
  runnerInstallFile,
} from '../../packages/runner-install.ts';
import type { Connect } from '../../protocol/upstream.ts';
import { statOf } from '../../system/disk.ts';
import { installedProgram } from '../../system/search-path.ts';
import { writeVersioned } from '../../system/versioned-file.ts';
import { type PackageCommand, packageCommandOf, withVersion } from '../../versions/command.ts';
import { holdOf } from '../../versions/held.ts';
import { findInstall } from './find-install.ts';
import { observed } from './observed.ts';

/** Any other option may ask for a new install, or add to what runs. */
const PLAIN_OPTION = /^(?:-[qsy]|--(?:quiet|silent|yes|offline|(?:from|package|python)(?:=.*)?)|-p)$/;
const MAX_LOOK_MS = 2000;
const HOLD_LOCK = 'exec 9<"$1" && "$2" -s 9 && shift 2 && exec "$@"';

function plainCall(launch: StdioLaunch): PackageCommand | undefined {
  const called = packageCommandOf(launch);
  if (!called || called.at < 0) return undefined;
  const hold = holdOf(called, launch.args);
  const options = launch.args.slice(0, called.commandAt).filter((word) => word.startsWith('-') && word !== hold);
  const packages = called.kind === 'npm' ? options.filter((word) => /^(?:-p|--package)/.test(word)) : [];
  return options.every((word) => PLAIN_OPTION.test(word)) && packages.length <= 1 ? called : undefined;
}

/** Starts the copy that the runner started before, without the runner where we saw exactly how. */
function launchOf(launch: StdioLaunch, called: PackageCommand, install: RunnerInstall): StdioLaunch {
  const { direct, argumentsAt, packageVersion } = install;
  const flock = direct?.lock ? installedProgram('flock', launch.env) : undefined;
  if (!direct || (direct.lock && !flock))
    return called.pinned ? launch : { ...launch, args: withVersion(called, launch.args, packageVersion) };
  const locking = direct.lock && flock ? ['/bin/sh', '-c', HOLD_LOCK, 'sh', direct.lock, flock] : [];
  const [command = '', ...args] = [...locking, ...direct.command, ...launch.args.slice(argumentsAt)];
  const PATH = [...direct.folders, launch.env.PATH].join(delimiter);
  return { ...launch, command, args, env: { ...launch.env, ...direct.variables, PATH } };
}

function keep(file: string, install: RunnerInstall): void {
  writeVersioned(file, RUNNER_INSTALL_FORMAT, install);
  for (const other of readdirSync(dirname(file)).map((name) => join(dirname(file), name)))
    if (Date.now() - (statOf(other)?.mtimeMs ?? 0) > DAY_MS) rmSync(other, { force: true });
}

/** Runs `look` at the server's first message, which waits for it: what is cached of its answers is keyed on the result. */
function lookingFirst(connect: Connect, look: (pid: number) => Promise<unknown>): Connect {
  return async (listener) => {
    let pid: number | undefined;
    let held: (() => void)[] | undefined;
    const release = (): void => {
      for (const deliver of held ?? []) deliver();
      held = undefined;
    };
    const inTurn = (deliver: () => void): void => void (held ? held.push(deliver) : deliver());
    const upstream = await connect({
      ...listener,
      messages(messages) {
        if (pid !== undefined) {
          held = [];
          const looked = look(pid).catch(() => {});
          void within(MAX_LOOK_MS, looked).then(release);
          pid = undefined;
        }
        inTurn(() => listener.messages(messages));
      },
      ended: (symptom, unprocessed) => inTurn(() => listener.ended(symptom, unprocessed)),
    });
    pid = upstream.pid;
    return upstream;
  };
}

/** Starts a command of uvx, bunx or pnpm dlx. The runner chooses the copy once a day. Any other command starts as it is. */
export function connectRunner(launch: StdioLaunch, stateDir: string): Connect {
  const file = runnerInstallFile(launch, stateDir);
  const called = file === undefined ? undefined : plainCall(launch);
  if (!file || !called) return connectProcess(launch);
  const known = readRunnerInstall(launch, stateDir);
  if (known) {
    return observed(connectProcess(launchOf(launch, called, known)), (failure) => {
      if (failure) attempt(() => rmSync(file, { force: true }));
    });
  }
  return lookingFirst(connectProcess(launch), async (pid) => {
    const install = await findInstall(pid, launch, called);
    if (install) keep(file, install);
  });
}
