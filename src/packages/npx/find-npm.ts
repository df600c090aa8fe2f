import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { stringAt } from '../../core/json.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { isFile, readJson, readText, statOf } from '../../system/disk.ts';
import { findCommand, findProgram, pathFolders } from '../../system/search-path.ts';
import { programOf } from '../program.ts';
import { readShim } from '../shim.ts';
import { loadNpmSettings, NotUnderstood, setting } from './settings.ts';

/** The majors of npm whose `exec` has been compared with ours. */
const KNOWN_NPM = /^1[0-2]\./;

export const NODE_GYP_BIN = 'node_modules/@npmcli/run-script/lib/node-gyp-bin';

/** What an `npx` or `npm` command comes down to. */
export interface NpmInstall {
  node: string;
  /** The file that Node runs. */
  npmScript: string;
  npmRoot: string;
  npmVersion: string;
}

type NodeAndScript = [node: string | undefined, script: string | undefined];

/** The Node that one of npm's batch files runs: the one beside it, or else the first on PATH. */
export function nodeOfBatchFile(file: string, { env, cwd }: StdioLaunch): string | undefined {
  const beside = join(dirname(file), 'node.exe');
  return isFile(beside) ? beside : findCommand('node', pathFolders(env), cwd);
}

/** The batch file that comes with Node prefers an npm in the global folder. One that npm made for itself is a shim. */
function findOnWindows(launch: StdioLaunch, name: string, project: string): NodeAndScript {
  const { command, env, cwd } = launch;
  const file = findCommand(command, pathFolders(env), cwd);
  const node = file && nodeOfBatchFile(file, launch);
  if (!file || !node || !/\.cmd$/i.test(file)) throw new NotUnderstood();
  const shim = readShim(file);
  if (shim?.onlyRunsNode) return [node, realpathSync(shim.script)];

  const npmRoot = join(dirname(file), 'node_modules/npm');
  const linesOf = (batchFile: string): string | undefined => readText(batchFile)?.replaceAll('\r', '');
  if (linesOf(file) !== linesOf(join(npmRoot, `bin/${name}.cmd`))) throw new NotUnderstood();
  const prefix = setting(loadNpmSettings({ commandLine: new Map(), env, cwd, project, npmRoot, node }), 'prefix');
  const script = [prefix, dirname(file)]
    .map((folder) => join(folder, `node_modules/npm/bin/${name}-cli.js`))
    .find(isFile);
  return [node, script && realpathSync(script)];
}

/** A version manager's shim or a wrapper script may do anything, so only npm's and Node's own files count. */
export function findNpm(launch: StdioLaunch, project: string): NpmInstall {
  const name = programOf(launch.command);
  const [node, npmScript]: NodeAndScript =
    process.platform === 'win32'
      ? findOnWindows(launch, name, project)
      : [findProgram('node', launch), findProgram(launch.command, launch)];
  if (!npmScript?.endsWith(join('/bin', `${name}-cli.js`)) || !node) throw new NotUnderstood();
  const npmRoot = dirname(dirname(npmScript));
  const npmVersion = stringAt(readJson(join(npmRoot, 'package.json')), 'version') ?? '';
  const isKnown = KNOWN_NPM.test(npmVersion) && statOf(join(npmRoot, NODE_GYP_BIN));
  if (!isKnown || !/^node(?:js|-?\d+|\.exe)?$/i.test(basename(node))) throw new NotUnderstood();
  return { node, npmScript, npmRoot, npmVersion };
}
