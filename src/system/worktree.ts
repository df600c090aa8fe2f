import { readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { attempt } from '../core/attempt.ts';
import { isFile } from './disk.ts';
import { canonical } from './folders.ts';

const pathIn = (file: string): string =>
  resolve(
    dirname(file),
    readFileSync(file, 'utf8')
      .replace(/^gitdir:/, '')
      .trim(),
  );

/** The main worktree of a git repository, given the root of a linked one. */
export function mainWorktreeOf(folder: string): string | undefined {
  const marker = join(folder, '.git');
  if (!isFile(marker)) return undefined;
  return attempt(() => {
    const own = pathIn(marker);
    // Any download can hold such a file, and would borrow the trust of the repository that it names. So that must name it too.
    const isListed = canonical(pathIn(join(own, 'gitdir'))) === canonical(marker);
    const common = canonical(pathIn(join(own, 'commondir')));
    const isItsOwn = canonical(dirname(own)) === join(common, 'worktrees');
    return isListed && isItsOwn && basename(common) === '.git' ? dirname(common) : undefined;
  });
}
