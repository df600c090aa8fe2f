import { resolve } from 'node:path';
import { isContainerEngine } from '../core/containers.ts';
import { variableIn } from '../core/environment.ts';
import { listAt, stringAt, tryParseJson } from '../core/json.ts';
import type { StdioLaunch } from '../core/servers.ts';
import { readText } from '../system/disk.ts';
import { findCommand, pathFolders } from '../system/search-path.ts';

/** Anything else, such as a mount, a port, `--pull` or `--platform`, may change what runs or what it sees. */
const SWITCH = /^(?:-i|--(?:interactive|rm|init|read-only))$/;
const OPTION = /^(-[eumw]|--(?:env|env-file|user|workdir|memory|cpus|cap-drop|security-opt))(?:=(.*))?$/s;
/** These fetch a server or pass one on, so the image says nothing of its tools. */
const RUNS_OTHER_CODE = /\b(?:npx|uvx|bunx|pipx|dlx|socat|nc|ssh|gateway|supergateway|mcp[-_](?:remote|proxy))\b|:\/\//;
const ENGINE_ANSWERS_MS = 2000;

/** A container that sees nothing of this machine but the variables that it is given. */
export interface SealedContainer {
  /** The id of the image, which its content decides. */
  image: string;
  /** Those of `--env` and `--env-file`, with their values. */
  variables: unknown[];
}

/** What `docker run` or `podman run` would start. Undefined where the image is not here yet, or the engine is down. */
export function sealedContainer(launch: StdioLaunch): SealedContainer | undefined {
  const { command, env, cwd } = launch;
  const [verb, ...rest] = launch.args;
  if (!isContainerEngine(command) || verb !== 'run') return undefined;
  const lines: string[] = [];
  while (rest[0]?.startsWith('-')) {
    const word = rest.shift() ?? '';
    if (SWITCH.test(word)) continue;
    const [, option, attached] = OPTION.exec(word) ?? [];
    if (!option) return undefined;
    const value = attached ?? rest.shift() ?? '';
    if (option === '--env-file') lines.push(...(readText(resolve(cwd, value)) ?? value).split('\n'));
    else if (option === '-e' || option === '--env') lines.push(value);
  }
  const [name, ...args] = rest;
  const engine = findCommand(command, pathFolders(env), cwd);
  // To podman, `NAME*` is every variable that begins so.
  if (!name || !engine || lines.some((line) => /^\w*\*\s*$/.test(line))) return undefined;
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const options = { env, cwd, encoding: 'utf8', timeout: ENGINE_ANSWERS_MS, windowsHide: true } as const;
  const { status, stdout } = spawnSync(engine, ['image', 'inspect', name], options);
  const [found] = status === 0 ? listAt(tryParseJson(stdout)) : [];
  const image = stringAt(found, 'Id');
  const words = [
    ...listAt(found, 'Config', 'Entrypoint'),
    ...(args.length > 0 ? args : listAt(found, 'Config', 'Cmd')),
  ];
  if (image === undefined || RUNS_OTHER_CODE.test(words.join(' '))) return undefined;
  // A bare name passes on the variable of that name.
  return { image, variables: lines.map((line) => [line, variableIn(env, line.trim())]) };
}
