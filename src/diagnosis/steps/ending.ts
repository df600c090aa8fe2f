import type { Diagnosis } from '../../core/diagnosis.ts';
import { packageOf, runsContainer } from '../facts.ts';
import type { ParsedLog } from '../log/parsed-log.ts';
import { headlineOf } from '../log/severity.ts';
import { INSTALL_RULE } from '../rules/network.ts';
import { plainDiagnosis, quoted, RESTART } from '../verdict.ts';
import { candidates, citation } from './log.ts';

const LISTENS =
  /(?<!Debugger |DevTools )\b(?:running|listening|serving|started|available)\b.{0,30}(?:https?:\/\/\S+|\bport \d+|:\d{4,5}\b)/i;
const STARTUP_FIX =
  "Check the server's settings against this error. If they are right, upgrade it or tell its authors.";
/** npm exits with the negated errno. */
const NPM_DENIED_EXIT = 243;
/** STATUS_DLL_NOT_FOUND: Windows says nothing else. */
const MISSING_DLL_EXIT = 0xc0000135;
const NOT_FOUND_EXITS = new Set([127, 9009]);

/** How the process ended, as in "exit code 1". */
export function endingOf({ exitCode, signal }: ParsedLog): string | undefined {
  if (exitCode === undefined) return signal && `signal ${signal}`;
  return `exit code ${exitCode}${signal ? ` (${signal})` : ''}`;
}

/** The log is empty, or ends with a client's advice on its start-up limit. */
function isSilent({ entries }: ParsedLog): boolean {
  return entries.length === 0 || /startup_timeout|MCP_TIMEOUT/.test(entries.at(-1)?.lines.join() ?? '');
}

function bySilence(log: ParsedLog): Diagnosis {
  const name = packageOf(log);
  const listening = log.log.split('\n').findLast((line) => LISTENS.test(line));
  if (!log.served && listening && !/stdio/i.test(log.log)) {
    const summary = `The server listens on the network and does not answer on stdio. The log says ${quoted(listening)}.`;
    const fix = 'Add its option for the stdio transport (often --transport stdio), or configure it by URL.';
    return plainDiagnosis('protocol-error', summary, fix);
  }
  if (!log.served && (log.firstRun ?? (name !== undefined && isSilent(log)))) {
    const summary = `The server has not answered yet, most likely because ${name ?? 'it'} is still being downloaded.`;
    return plainDiagnosis('slow-start', summary, INSTALL_RULE.fix);
  }
  const methods = log.unanswered?.join(' or ') || (log.served ? 'calls or pings' : 'initialize');
  const summary = `The server is alive but does not answer ${methods}: the request timed out.`;
  const fix = log.served
    ? `${RESTART} If it recurs, look at what it was doing last.`
    : 'Run the command in a terminal to see what it waits for, and check that it serves MCP on stdio, one message a line.';
  return plainDiagnosis('hang', summary, fix);
}

function crashFix({ signal, exitCode }: ParsedLog, thrown: boolean): string {
  if (signal === 'SIGKILL') {
    return 'Something killed it from outside: a person, a client, or the system when short of memory (its log would say so).';
  }
  if (signal === 'SIGSEGV' || signal === 'SIGILL' || signal === 'SIGBUS') {
    return 'If it recurs, reinstall it so that its native code matches this machine, or report the fault.';
  }
  if (thrown) return "If it recurs, upgrade the server or report this error to the server's authors.";
  if (exitCode === 0) return 'It left by choice, so look for an idle timeout in its settings.';
  return 'If it recurs, run the command in a terminal and watch its output.';
}

function unexplained(log: ParsedLog, said: string): Diagnosis {
  const ending = endingOf(log);
  if (log.phase === 'running' && log.noted.length > 0 && !said) {
    const summary = 'The server connected, and nothing shows a failure.';
    return plainDiagnosis('healthy', summary, 'Nothing to do.');
  }
  const summary = `${ending ? `The server ended with ${ending}, and the` : 'The'} evidence shows no known cause.${said}`;
  const fix =
    log.exitCode === 0
      ? 'Check that the command starts an MCP server on stdio and keeps running; it may need a subcommand.'
      : 'Run the command in a terminal and read its output.';
  return plainDiagnosis('unknown', summary, fix);
}

/** A kill proves nothing by itself, but 137 is how a container under a memory limit reports meeting it. */
function byMemoryLimit(log: ParsedLog): Diagnosis | undefined {
  const isLimited = runsContainer(log) && log.args?.some((arg) => /^(?:-m|--memory)(?:=|$)/.test(arg));
  if (!isLimited || log.exitCode !== 137) return undefined;
  const summary = 'The container was killed (exit code 137), most likely for exceeding its --memory limit.';
  return plainDiagnosis('out-of-memory', summary, `${RESTART} Raise the limit if it recurs.`);
}

/** The verdict where no rule knows the text: by how the server ended, or didn't. */
export function byEnding(log: ParsedLog): Diagnosis {
  const errors = candidates(log).filter(({ severity }) => severity === 'fatal' || severity === 'error');
  const error = errors.find(({ severity }) => severity === 'fatal') ?? errors[0];
  const thrown = error?.severity === 'fatal';
  const evidence = error?.lines ?? [];
  if (log.hang) return { ...bySilence(log), evidence };
  const limited = byMemoryLimit(log);
  if (limited) return limited;
  const said = error ? ` ${citation(log, error, headlineOf(error.lines))}` : '';
  const ending = endingOf(log);
  if (thrown || log.signal || (log.served && log.ended)) {
    const when = log.served ? ' while serving' : '';
    const summary = `The server ${thrown ? 'crashed' : 'ended'}${when}${ending ? ` with ${ending}` : ''}.${said}`;
    const fix = thrown && log.phase === 'startup' ? STARTUP_FIX : `${RESTART} ${crashFix(log, thrown)}`;
    return plainDiagnosis('crash', summary, fix, evidence);
  }
  if (log.connectError) {
    const summary = `The connection to the server failed: ${quoted(log.connectError.message)}.`;
    const fix = 'Check the network and the URL, then try again.';
    return plainDiagnosis('unreachable', summary, fix);
  }
  if (log.exitCode === NPM_DENIED_EXIT && /^np[mx]$/.test(log.program)) {
    const summary = `${log.program} ended with ${ending}, by which it means that it was denied a file (EACCES).${said}`;
    const fix = 'Give ~/.npm back to your user with chown -R; an earlier run under sudo usually causes this.';
    return plainDiagnosis('permission-denied', summary, fix);
  }
  if (log.exitCode === MISSING_DLL_EXIT) {
    const summary = `The server ended with ${ending}, by which Windows means that a DLL is missing.`;
    const fix = 'Reinstall it, and the Visual C++ runtime.';
    return plainDiagnosis('missing-dependency', summary, fix);
  }
  if (NOT_FOUND_EXITS.has(log.exitCode ?? 0)) {
    const summary = `The launch ended with ${ending}, by which a shell means that it did not find a command.${said}`;
    const fix = `Check that ${log.command ?? 'the command'} and the programs that it runs are on the client's PATH.`;
    return plainDiagnosis('command-not-found', summary, fix);
  }
  return { ...unexplained(log, said), evidence };
}
