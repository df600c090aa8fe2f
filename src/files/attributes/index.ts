// Node has no call for a file's ACL or its extended attributes, so the system's own are called through koffi.
import { spawnSync } from 'node:child_process';
import { attempt } from '../../core/attempt.ts';
import { loadKoffi } from '../../system/koffi.ts';
import { type Attributes, createPrivate } from '../../system/replace.ts';
import { installedProgram } from '../../system/search-path.ts';
import { linuxAttributes } from './linux.ts';
import { macAttributes } from './macos.ts';
import { windowsAttributes } from './windows.ts';

const COPY_WAIT_MS = 10_000;

/** It takes GNU's cp, and does nothing with another. */
const THROUGH_CP: Attributes = {
  create: createPrivate,
  copy(staged, original) {
    const program = installedProgram('cp', process.env);
    const args = ['--attributes-only', '--preserve=mode,xattr', '--', original, staged];
    if (program) spawnSync(program, args, { stdio: 'ignore', timeout: COPY_WAIT_MS });
  },
};

/** Undefined where there is no way to keep them. */
export function attributesOn(platform: NodeJS.Platform): Attributes | undefined {
  if (platform === 'linux') return attempt(linuxAttributes) ?? THROUGH_CP;
  if (platform === 'darwin') return attempt(macAttributes);
  return platform === 'win32' && process.arch !== 'ia32' && attempt(loadKoffi) ? windowsAttributes : undefined;
}
