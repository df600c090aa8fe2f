// glibc keeps what a process frees, and gives each thread a pool of its own. That is a quarter of a running relay.
import { attempt } from '../core/attempt.ts';
import { MIB } from '../core/limits.ts';
import { loadKoffi } from './koffi.ts';

/** It must be set before Node starts. The odd spelling tells our setting from a user's, which is the server's too. */
export const ONE_ARENA = { name: 'MALLOC_ARENA_MAX', value: '01' };

const USUAL_HEAP_BYTES = 14 * MIB;

export function forgetOneArena(env: NodeJS.ProcessEnv): void {
  if (env[ONE_ARENA.name] === ONE_ARENA.value) delete env[ONE_ARENA.name];
}

/** Other allocators than glibc's hand freed memory back by themselves, and lack the function. */
function trim(): void {
  if (process.platform === 'linux') attempt(() => loadKoffi().load(null).func('int malloc_trim(size_t)')(0));
}

/** Hands unused memory back to the system. After a burst of work, V8 by itself may take minutes to shrink its heap. */
export function releaseMemory(): void {
  const inspector = process.memoryUsage().heapTotal > USUAL_HEAP_BYTES && process.features.inspector;
  if (!inspector) {
    trim();
    return;
  }
  // A session inside the process, which opens no port.
  const session = new (process.getBuiltinModule('node:inspector').Session)();
  session.connect();
  session.post('HeapProfiler.collectGarbage', () =>
    setImmediate(() => {
      session.disconnect();
      trim();
    }),
  );
}
