// Only an .exe starts alike in every client, so on Windows the launcher is a copy of Node and a script for it.
import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attempt } from '../../core/attempt.ts';
import { UserError } from '../../core/errors.ts';
import { statOf } from '../../system/disk.ts';
import { rename, replaceFile, stagingPath } from '../../system/replace.ts';
import { readConfigText } from '../../system/text-file.ts';
import { NOTICE } from '../messages.ts';
import type { WindowsLauncherFacts } from './entry.ts';

/** Under a name of its own, `taskkill /IM node.exe` spares it. */
export const NODE_COPY = 'mcp-manager-node.exe';
export const SCRIPT = 'mcp-manager.cjs';
export const BATCH_FILE = 'mcp-manager.cmd';

const TRIAL_MS = 30_000;

// For typing at a prompt, and for entries that still name it. cmd.exe goes on reading a running batch file at its old
// offset, so this text must never grow or change: it ends before the line at which the first release's waits.
// NODE_OPTIONS beside a server's command is meant for that server, and the relay hands it back.
const BATCH = `@echo off
setlocal DisableDelayedExpansion
set "mcp_manager_bin=%~dp0"
if not defined NODE_OPTIONS goto start
if not "%~1"=="run" goto start
:word
shift
if "%~1"=="" goto start
if not "%~1"=="--" goto word
setlocal EnableDelayedExpansion
set "MCP_MANAGER_NODE_OPTIONS=!NODE_OPTIONS!"
setlocal DisableDelayedExpansion
set "NODE_OPTIONS="
:start
set "mcp_manager_bin=" & "%mcp_manager_bin%${NODE_COPY}" "%mcp_manager_bin%${SCRIPT}" %*
`.replaceAll('\n', '\r\n');

export function windowsScript(root: string, facts: WindowsLauncherFacts): string {
  const bundle = readFileSync(join(root, 'dist', 'windows-launcher.cjs'), 'utf8');
  return `// ${NOTICE}\n${bundle}\nmodule.exports.launch(${JSON.stringify(facts)});\n`;
}

/** A running program cannot be deleted or replaced, but it can be renamed. What still runs goes at a later time. */
function setAside(copy: string): void {
  if (existsSync(copy)) rename(copy, `${copy}.${Date.now()}.old`);
}

function deleteSetAside(bin: string): void {
  const old = existsSync(bin) ? readdirSync(bin).filter((name) => name.startsWith(`${NODE_COPY}.`)) : [];
  for (const name of old) attempt(() => rmSync(join(bin, name)));
}

function copyNode(node: string, copy: string): void {
  const [wanted, present] = [statSync(node), statOf(copy)];
  if (present?.size === wanted.size && Math.abs(present.mtimeMs - wanted.mtimeMs) < 2000) return;
  const staged = join(stagingPath(copy), basename(copy));
  try {
    mkdirSync(dirname(staged));
    copyFileSync(node, staged);
    utimesSync(staged, wanted.atime, wanted.mtime);
    const options = { env: { PATH: '' }, stdio: 'ignore', timeout: TRIAL_MS, windowsHide: true } as const;
    if (spawnSync(staged, ['--version'], options).status !== 0) {
      throw new UserError(
        `A copy of ${node} does not run in ${dirname(copy)}, so no entry was changed. ` +
          'Use a Node.js that is a single file, and a --home in which programs may run.',
      );
    }
    setAside(copy);
    rename(staged, copy);
  } finally {
    rmSync(dirname(staged), { recursive: true, force: true, maxRetries: 5 });
  }
}

/** What the script needs before it, and the batch file after it. `writeScript` comes in between. */
export function installWindowsFiles(bin: string, node: string, writeScript: () => void): void {
  copyNode(node, join(bin, NODE_COPY));
  deleteSetAside(bin);
  writeScript();
  if (readConfigText(join(bin, BATCH_FILE)) !== BATCH) replaceFile(join(bin, BATCH_FILE), BATCH);
}

export function removeWindowsFiles(bin: string): void {
  setAside(join(bin, NODE_COPY));
  deleteSetAside(bin);
  rmSync(join(bin, BATCH_FILE), { force: true });
}
