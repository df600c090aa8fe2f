/** A command's name, without its folder or extension. */
export function programOf(command: string): string {
  return command
    .replace(/^.*[\\/]/, '')
    .replace(/\.(?:cmd|exe|bat)$/i, '')
    .toLowerCase();
}

/** The switches and the words of `cmd /c WORDS…`. Undefined for any other command. */
export function cmdCallOf([first = '', ...rest]: readonly string[]):
  | { switches: string[]; words: string[] }
  | undefined {
  if (programOf(first) !== 'cmd') return undefined;
  const end = rest.findIndex((arg) => !/^\/[dsq]$/i.test(arg));
  if (rest[end]?.toLowerCase() !== '/c') return undefined;
  return { switches: rest.slice(0, end).map((arg) => arg.toLowerCase()), words: rest.slice(end + 1) };
}
