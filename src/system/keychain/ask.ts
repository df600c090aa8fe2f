import { FOR_OUR_NODE } from '../../core/environment.ts';
import { tryParseJson } from '../../core/json.ts';
import { bundleFile } from '../bundles.ts';
import type { KeychainReply, KeychainRequest } from './protocol.ts';

/** Beyond the helper's own limit, for a store that blocks its main thread. */
const GRACE_MS = 5000;

function replyIn(stdout: unknown): KeychainReply {
  const silent = { fault: 'The keychain did not answer.', fix: 'Check that it is running and unlocked.' };
  return (tryParseJson(String(stdout)) as KeychainReply | null) ?? silent;
}

const optionsFor = ({ waitMs }: KeychainRequest, env: NodeJS.ProcessEnv) =>
  ({
    env: { ...env, ...FOR_OUR_NODE },
    timeout: waitMs + GRACE_MS,
    killSignal: 'SIGKILL',
    windowsHide: true,
  }) as const;

export function askKeychainSync(request: KeychainRequest, env: NodeJS.ProcessEnv): KeychainReply {
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const options = { ...optionsFor(request, env), input: JSON.stringify(request) };
  return replyIn(spawnSync(process.execPath, [bundleFile('keychain')], options).stdout);
}

export function askKeychain(request: KeychainRequest, env: NodeJS.ProcessEnv): Promise<KeychainReply> {
  const { execFile } = process.getBuiltinModule('node:child_process');
  return new Promise((resolve) => {
    const options = optionsFor(request, env);
    const helper = execFile(process.execPath, [bundleFile('keychain')], options, (_, out) => resolve(replyIn(out)));
    helper.stdin?.on('error', () => {}).end(JSON.stringify(request));
  });
}
