import { dirname, join } from 'node:path';
import { UserError } from '../core/errors.ts';
import type { StdioLaunch } from '../core/servers.ts';
import { oneLine, truncate } from '../core/text.ts';
import { behindCmd } from '../packages/through-cmd.ts';
import { findCommand, pathFolders } from '../system/search-path.ts';

const ANSWER_MS = 30_000;

/** Runs npm or uv as the server's own command would find and configure it, and gives what it prints. */
export async function askInstaller(
  launch: StdioLaunch,
  program: 'npm' | 'uv',
  args: readonly string[],
  { input = '', signal, timeoutMs = ANSWER_MS }: { input?: string; signal?: AbortSignal; timeoutMs?: number } = {},
): Promise<string> {
  const { command, env, cwd } = behindCmd(launch);
  const folders = pathFolders(env);
  const runner = findCommand(command, folders, cwd);
  const beside = runner && findCommand(join(dirname(runner), program), [], cwd);
  const file = beside ?? findCommand(program, folders, cwd);
  if (!file) throw new UserError(`${program} is not on its PATH.`);
  const { execa } = await import('execa');
  const answer = await execa(file, args, {
    cwd,
    env,
    extendEnv: false,
    reject: false,
    input,
    timeout: timeoutMs,
    cancelSignal: signal,
  });
  // Without a registry, npm answers from the last listing that it kept.
  if (answer.stderr.includes('(cache stale)')) throw new UserError('npm cannot reach its registry.');
  if (!answer.failed) return answer.stdout;
  const said = answer.timedOut ? `no answer in ${timeoutMs / 1000} s` : answer.stderr || String(answer.shortMessage);
  const lines = said
    .replaceAll(/^npm (?:error|ERR!|(?:http|warn|WARN|notice) .*)/gm, '')
    .split('\n')
    .filter((line) => line.trim() !== '');
  throw new UserError(`${program} says: ${truncate(oneLine(lines.slice(0, 2).join(' ')), 2000)}`);
}

/** Those of the options before the package that `valued` or `bare` matches, each of the former with its value. */
export function optionsAmong(words: readonly string[], valued: RegExp, bare = /^$/): string[] {
  return words.flatMap((word, index) => {
    if (valued.test(word)) return [word, words[index + 1] ?? ''];
    return bare.test(word) || valued.test(word.split('=')[0] ?? '') ? [word] : [];
  });
}
