import { loadKoffi } from './koffi.ts';

const F_SETFD = 2;
const FD_CLOEXEC = 1;

/** Replaces this process with a program, which keeps its pid and the given descriptors. It returns only by throwing. */
export type Exec = (argv: readonly string[], env: Record<string, string>, descriptors: readonly number[]) => never;

/** Node's own `process.execve` needs Node 22.15, keeps no descriptor past stderr, and aborts where it fails. */
export function loadExec(): Exec {
  const koffi = loadKoffi();
  const libc = koffi.load(null);
  const fcntl = libc.func('int fcntl(int, int, ...)');
  const execve = libc.func('int execve(const char *, const char **, const char **)');
  return (argv, env, descriptors) => {
    const setFlags = (flags: number): void => {
      for (const descriptor of [0, 1, 2, ...descriptors]) fcntl(descriptor, F_SETFD, 'int', flags);
    };
    setFlags(0);
    execve(argv[0], [...argv, null], [...Object.entries(env).map(([name, value]) => `${name}=${value}`), null]);
    const errno = koffi.errno();
    setFlags(FD_CLOEXEC);
    throw new Error(`execve failed with errno ${errno}.`);
  };
}
