// glibc keeps what a process frees, and gives each thread a pool of its own. That is a quarter of a running relay.
import { attempt } from '../core/attempt.ts';
import { loadKoffi } from './koffi.ts';

/** It must be set before Node starts. The odd spelling tells our setting from a user's, which is the server's too. */
export const ONE_ARENA = { name: 'MALLOC_ARENA_MAX', value: '01' };

export function forgetOneArena(env: NodeJS.ProcessEnv): void {
  if (env[ONE_ARENA.name] === ONE_ARENA.value) delete env[ONE_ARENA.name];
}

/** Hands freed memory back to the system. Other allocators do so by themselves, and lack the function. */
export function releaseFreedMemory(): void {
  if (process.platform === 'linux') attempt(() => loadKoffi().load(null).func('int malloc_trim(size_t)')(0));
}
