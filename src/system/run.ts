// Running the programs that we use ourselves. A server's command is looked up as its client would, elsewhere.
import { isAbsolute, win32 } from 'node:path';
import { installedProgram } from './search-path.ts';

export type RunCommand = (command: string, args: string[]) => Promise<string>;

/** One of Windows' own programs or libraries. A bare name would be looked for in the working folder first. */
export function windowsFile(name: string): string {
  return win32.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', name);
}

/** What a program prints, or nothing where it is missing or takes too long. */
export const runQuietly: RunCommand = async (command, args) => {
  const program = isAbsolute(command) ? command : installedProgram(command, process.env);
  if (!program) return '';
  const { execa } = await import('execa');
  // Dates must be in a form that we can read, whatever the user's language.
  const env = { LC_ALL: '', LC_TIME: 'C' };
  const { stdout } = await execa(program, args, { env, reject: false, timeout: 10_000, stdin: 'ignore' });
  return stdout ?? '';
};
