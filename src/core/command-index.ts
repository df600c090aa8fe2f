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

export interface ServeOptions {
  home?: string;
  client?: string;
}

/** The options of `serve` as clients' entries spell it. Any other spelling is left to the whole command line. */
export function plainServeOptions(args: readonly string[]): ServeOptions | undefined {
  const at = commandIndex(args);
  if (args[at] !== 'serve') return undefined;
  const [words, options]: [string[], ServeOptions] = [args.toSpliced(at, 1), {}];
  while (words.length > 0) {
    const [flag, value] = words.splice(0, 2);
    if (value === undefined || (flag !== '--home' && flag !== '--client')) return undefined;
    options[flag === '--home' ? 'home' : 'client'] = value;
  }
  return options;
}
