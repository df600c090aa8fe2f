/** Where the command's name stands: first, or after `--home`. */
export function commandIndex([first]: readonly string[]): number {
  return first === '--home' ? 2 : first?.startsWith('--home=') ? 1 : 0;
}

/** The relay's words, if this command line starts one rather than asking for help. `--home` may come before `run`. */
export function argvAfterRun(args: readonly string[]): string[] | undefined {
  const at = commandIndex(args);
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  return args[at] === 'run' && !own.includes('--help') && !own.includes('-h') ? args.toSpliced(at, 1) : undefined;
}
