import type { Diagnosis, Failure } from '../../core/diagnosis.ts';
import { oneLine } from '../../core/text.ts';
import { CHOOSE_FOLDER, PLACEHOLDER_FORM } from '../client-advice.ts';
import { packageOf, runsContainer } from '../facts.ts';
import type { ParsedLog } from '../log/parsed-log.ts';
import { PLACEHOLDER } from '../rules/environment.ts';
import { permanentDiagnosis } from '../verdict.ts';

const ENTRY_FIX = "Correct the server's entry.";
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

export function placeholderVerdict(variables: readonly string[]): Diagnosis {
  const names = variables.join(', ');
  const summary = `The placeholder for ${names} is passed on unexpanded, in place of a value.`;
  const fix = `Write the value of ${names} itself in the entry. ${PLACEHOLDER_FORM}`;
  return permanentDiagnosis('missing-env', summary, fix);
}

/** A better explanation than the apparent one, where the launch still holds a placeholder. */
export function byPlaceholder(log: ParsedLog, { cause, evidence }: Diagnosis): Diagnosis | undefined {
  const names = unexpandedIn(log);
  const refused = cause === 'auth-required';
  const unexplained = (cause === 'unknown' || cause === 'crash') && !log.served && !log.signal;
  return names.length > 0 && (refused || unexplained)
    ? { ...placeholderVerdict(names), permanent: refused, evidence }
    : undefined;
}

export function missingFolder(cwd: string | undefined): Diagnosis {
  const summary = `The working directory ${cwd ? `${cwd} ` : ''}does not exist.`;
  return permanentDiagnosis('bad-path', summary, `Create it, or start the server in one that exists. ${CHOOSE_FOLDER}`);
}

/** Mistakes that the launch shows by itself, and that the text would point away from. */
export function byLaunch(log: ParsedLog): Diagnosis | undefined {
  const { args = [], cwd, program, launchError } = log;
  if (launchError) {
    const { message, cause = 'unknown', fix = ENTRY_FIX } = launchError;
    // One of no known cause may pass, as when the config is read in the middle of a save.
    return { cause, permanent: cause !== 'unknown', summary: oneLine(message), fix, evidence: [] };
  }
  if (log.invalidEntry) return permanentDiagnosis('bad-arguments', log.invalidEntry, ENTRY_FIX);
  if (log.cwdExists === false && log.phase !== 'running') return missingFolder(cwd);
  if (program === 'cmd' && /^[A-Z]:[\\/]$/i.test(args[0] ?? '')) {
    const summary = `The first argument of cmd is ${args[0]} where /c belongs, so it opens a prompt and runs nothing.`;
    const fix = `Change ${args[0]} back to /c. Git Bash rewrites it when a server is added from there.`;
    return permanentDiagnosis('windows-spawn', summary, fix);
  }
  return undefined;
}

/** A container that was given no stdin reads the end of its input at once, and leaves without complaint. */
export function byClosedInput(log: ParsedLog): Diagnosis | undefined {
  const { args = [] } = log;
  if (!runsContainer(log) || args[0] !== 'run' || log.phase === 'running' || log.exitCode) return undefined;
  const options = args.slice(0, args.indexOf(packageOf(log) ?? '') + 1 || undefined);
  const has = (flag: RegExp): boolean => options.some((option) => flag.test(option));
  const detached = has(/^(?:-[it]*d[it]*|--detach)$/);
  if (has(/^(?:-[a-z]*i[a-z]*|--interactive(?:=true)?)$/) && !detached) return undefined;
  const summary = `The container runs ${detached ? 'detached (-d)' : 'without -i'}, so the server gets no stdin.`;
  const fix = `Use "${log.program} run -i --rm", without -d or -t.`;
  return permanentDiagnosis('bad-arguments', summary, fix);
}
