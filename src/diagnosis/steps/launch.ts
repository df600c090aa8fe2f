import type { Failure } from '../../core/diagnosis.ts';
import { packageOf, runsContainer } from '../facts.ts';
import type { ParsedLog } from '../log/parsed-log.ts';
import { PLACEHOLDER } from '../rules/environment.ts';
import type { Verdict } from '../verdict.ts';

const SHELLS = /(?:^|[\\/])(?:(?:ba|da|z|fi)?sh|cmd|pwsh|powershell)(?:\.exe)?$/i;

/** The variables whose placeholders are still in a launch. Those that a shell or the server will expand don't count. */
export function unexpandedIn({ command = '', args = [], env = {}, url = '', requestHeaders = {} }: Failure): string[] {
  const nameIn = (text: string): string[] => {
    const { name, bare } = PLACEHOLDER.exec(text)?.groups ?? {};
    return [name ?? bare ?? []].flat();
  };
  // A shell's own variables, such as its prompt and functions, are full of placeholders.
  const values = Object.values(env).filter((value = '') => /^(?:\w+ )?\S*\{\S+\}\S*$/.test(value.slice(0, 300)));
  const inArguments = SHELLS.test(command) ? [] : args.flatMap(nameIn).filter((name) => !env[name]);
  const elsewhere = [command, url, ...Object.values(requestHeaders), ...values].flatMap((text = '') => nameIn(text));
  return [...new Set([...elsewhere, ...inArguments])];
}

export function placeholderVerdict(variables: readonly string[]): Verdict {
  const names = variables.join(', ');
  return {
    cause: 'missing-env',
    permanent: true,
    summary: `The placeholder for ${names} is passed on unexpanded, in place of a value.`,
    fix: `Define ${names} where the client starts, in the placeholder syntax that this client expands, or write the value itself.`,
  };
}

/** A better explanation than `verdict`, where the launch still holds a placeholder. */
export function byPlaceholder(log: ParsedLog, { cause, lines }: Verdict): Verdict | undefined {
  const names = unexpandedIn(log);
  const refused = cause === 'auth-required';
  const unexplained = (cause === 'unknown' || cause === 'crash') && !log.served && !log.signal;
  return names.length > 0 && (refused || unexplained)
    ? { ...placeholderVerdict(names), permanent: refused, lines }
    : undefined;
}

/** Mistakes that the launch shows by itself, and that the text would point away from. */
export function byLaunch(log: ParsedLog): Verdict | undefined {
  const { args = [], cwd, program } = log;
  if (log.invalidEntry) {
    return { cause: 'bad-arguments', permanent: true, summary: log.invalidEntry, fix: "Correct the server's entry." };
  }
  if (log.cwdExists === false && log.phase !== 'running') {
    return {
      cause: 'bad-path',
      permanent: true,
      summary: `The working directory ${cwd ? `${cwd} ` : ''}does not exist.`,
      fix: 'Create it, or point "cwd" at a folder that exists.',
    };
  }
  if (program === 'cmd' && /^[A-Z]:[\\/]$/i.test(args[0] ?? '')) {
    return {
      cause: 'windows-spawn',
      permanent: true,
      summary: `The first argument of cmd is ${args[0]} where /c belongs, so it opens a prompt and runs nothing.`,
      fix: `Change ${args[0]} back to /c. Git Bash rewrites it when a server is added from there.`,
    };
  }
  return undefined;
}

/** A container that was given no stdin reads the end of its input at once, and leaves without complaint. */
export function byClosedInput(log: ParsedLog): Verdict | undefined {
  const { args = [] } = log;
  if (!runsContainer(log) || args[0] !== 'run' || log.phase === 'running' || log.exitCode) return undefined;
  const options = args.slice(0, args.indexOf(packageOf(log) ?? '') + 1 || undefined);
  const has = (flag: RegExp): boolean => options.some((option) => flag.test(option));
  const detached = has(/^(?:-[it]*d[it]*|--detach)$/);
  if (has(/^(?:-[a-z]*i[a-z]*|--interactive(?:=true)?)$/) && !detached) return undefined;
  return {
    cause: 'bad-arguments',
    permanent: true,
    summary: `The container runs ${detached ? 'detached (-d)' : 'without -i'}, so the server gets no stdin.`,
    fix: `Use "${log.program} run -i --rm", without -d or -t.`,
  };
}
