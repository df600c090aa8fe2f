import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { execaSync } from 'execa';
import { variableIn } from '../core/environment.ts';
import type { Machine } from '../core/machine.ts';
import { ancestors } from './disk.ts';
import { isWithin } from './folders.ts';
import { linkTarget } from './replace.ts';
import { installedProgram } from './search-path.ts';

/** Repositories that have the home folder as their work tree, as yadm and the usual recipes for dotfiles make them. */
const HOME_REPOSITORIES = ['.local/share/yadm/repo.git', '.dotfiles', '.dotfiles.git', '.cfg'];
const GIT_LIMIT_MS = 5000;

interface Repository {
  gitDir: string;
  workTree: string;
}

function repositoriesAround(folder: string): Repository[] {
  const candidates = ancestors(folder).map((workTree) => ({ gitDir: join(workTree, '.git'), workTree }));
  return candidates.filter(({ gitDir }) => existsSync(gitDir));
}

function tracks({ env }: Machine, { gitDir, workTree }: Repository, file: string): boolean {
  // A repository's own config could name a program as its monitor.
  const options = ['-c', 'core.fsmonitor=false', '--literal-pathspecs', '--git-dir', gitDir, '--work-tree', workTree];
  const args = [...options, 'ls-files', '--error-unmatch', '--', relative(workTree, file)];
  const settings = { cwd: workTree, extendEnv: false, stdio: 'ignore', reject: false, timeout: GIT_LIMIT_MS } as const;
  const git = installedProgram('git', env);
  const exitCode = git && execaSync(git, args, { ...settings, env: { PATH: variableIn(env, 'PATH') } }).exitCode;
  // Where git is missing or cannot say, any file of a repository that tracks something may be tracked.
  return exitCode === 0 || (exitCode !== 1 && existsSync(join(gitDir, 'index')));
}

/** The git repository that tracks a file, or the file that it links to. */
export function trackingRepository(machine: Machine, file: string): string | undefined {
  if (!existsSync(file)) return undefined;
  const [real, home] = [linkTarget(file), linkTarget(machine.userHome)];
  const ofHome = HOME_REPOSITORIES.map((folder) => ({ gitDir: join(home, folder), workTree: home })).filter(
    ({ gitDir }) => existsSync(join(gitDir, 'HEAD')) && isWithin(real, home),
  );
  const found = [...repositoriesAround(dirname(real)), ...ofHome].find((one) => tracks(machine, one, real));
  return found && (ofHome.includes(found) ? found.gitDir : found.workTree);
}
