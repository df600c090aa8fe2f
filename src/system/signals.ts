/** Resolves when we are told to stop. `each` hears of that signal, and of every later one. */
export function signalled(each: (signal: NodeJS.Signals) => void = () => {}): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
      process.on(signal, () => {
        each(signal);
        resolve();
      });
    }
  });
}
