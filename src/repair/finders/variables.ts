// A variable that the server lacks, or whose value is of no use.
import { variableIn } from '../../core/environment.ts';
import type { LaunchPatch } from '../../core/launch-patch.ts';
import { isPlaceholder, isReference } from '../../core/redaction/harmless.ts';
import { isSecretName } from '../../core/redaction/redactor.ts';
import { FACTS } from '../../diagnosis/facts.ts';
import { parseLog } from '../../diagnosis/log/parsed-log.ts';
import type { Candidate, FailingLaunch } from '../candidate.ts';
import { containerOptions, faultOf, saidOf } from '../facts/failure.ts';
import { isNearMiss } from '../facts/words.ts';

/** A server's output must not get the user to set what chooses the code that runs. */
const STEERS_CODE =
  /^(?:PATH|HOME|SHELL|BASH_ENV|ENV|(?:NODE|LD|DYLD|NPM_CONFIG|UV|PIP)_.*|PYTHON.*|JAVA_TOOL_OPTIONS)$/i;
const SAYS_ABSENT = /\b(?:missing|required|not (?:set|defined|provided|configured)|must be set|unset|please set)\b/i;
const SAYS_REFUSED =
  /\b401\b|unauthori[sz]ed|bad credentials|(?:invalid|incorrect|expired|revoked)[\w ]{0,20}(?:key|token)/i;

const variablesIn = (text: string): string[] => FACTS.variables?.(text, parseLog({}))?.split(', ') ?? [];

/** The variables that the failure names as absent. */
function namedVariables(failing: FailingLaunch): string[] {
  const { cause, summary } = failing.diagnosis;
  const lines = saidOf(failing).split('\n');
  const complaints = lines.filter((line) => SAYS_ABSENT.test(line) && !/warn|optional|default/i.test(line));
  // Settings classes name a field, and read the variable in capitals.
  const field = /(?:variable|setting) (\w+) (?:is not set|has no value)/.exec(summary)?.[1]?.toUpperCase();
  const judged = cause === 'missing-env' ? [field ?? variablesIn(summary)].flat() : [];
  const isVague = ['missing-env', 'unknown', 'crash', 'bad-arguments', 'auth-required'].includes(cause);
  const names = judged.length > 0 || !isVague ? judged : variablesIn(complaints.join('\n'));
  return names.filter((name) => !STEERS_CODE.test(name));
}

/** A container gets only the variables that its options name. */
function passedOn(failing: FailingLaunch, names: readonly string[]): LaunchPatch | undefined {
  const fault = faultOf(failing);
  const { start, end } = (fault && containerOptions(fault)) ?? {};
  if (start === undefined) return undefined;
  const { args } = failing.written;
  const options = args.slice(start, end).map((option) => option.replace(/^--env=/, '').split('=')[0]);
  const added = names.filter((name) => !options.includes(name)).flatMap((name) => ['-e', name]);
  return added.length > 0 ? { args: args.toSpliced(start, 0, ...added) } : undefined;
}

/** The entry has the value, and it does not arrive. */
export function misplacedVariables(failing: FailingLaunch): Candidate[] {
  const { env } = failing.written;
  const names = namedVariables(failing);
  const renames = names.flatMap((name) => {
    const typed = Object.keys(env).find((key) => isNearMiss(key, name) && !names.includes(key));
    return typed === undefined || Object.hasOwn(env, name) ? [] : [{ typed, name }];
  });
  if (renames.length > 0) {
    const changes = renames.flatMap(({ typed, name }) => [
      [typed, null],
      [name, env[typed]],
    ]);
    const summary = `Rename ${renames.map(({ typed, name }) => `"${typed}" to ${name}`).join(' and ')}.`;
    return [{ kind: 'variable-name', summary, patch: { env: Object.fromEntries(changes) } }];
  }
  const held = names.filter((name) => env[name]);
  const patch = passedOn(failing, held);
  return patch ? [{ kind: 'container-variable', summary: `Pass ${held.join(', ')} into the container.`, patch }] : [];
}

export function neededValues(failing: FailingLaunch): Candidate[] {
  const { written, launch, diagnosis } = failing;
  const filled = (name: string): string => variableIn(launch?.env ?? written.env, name) ?? '';
  const isUseless = (name: string): boolean =>
    filled(name) === '' || isPlaceholder(filled(name)) || isReference(filled(name));
  const own = Object.keys(written.env).filter((name) => !STEERS_CODE.test(name));
  const isRefused = diagnosis.cause === 'auth-required' || SAYS_REFUSED.test(saidOf(failing));
  const named = namedVariables(failing).filter(isUseless);
  const mayBeTheReason = isRefused || ['missing-env', 'unknown', 'crash'].includes(diagnosis.cause);
  const unfilled = mayBeTheReason ? own.filter((name) => written.env[name] !== '' && isUseless(name)) : [];
  // Of "A or B", one is enough.
  const isChoice = named.length > 1 && new RegExp(`${named[0]}\\W+or\\W+${named[1]}`).test(saidOf(failing));
  const needs = [...new Set([...named.slice(0, isChoice ? 1 : undefined), ...unfilled])];
  if (needs.length > 0) {
    const summary = `Give ${needs.join(', ')} a value.`;
    return [{ kind: 'missing-variable', summary, needs, patch: passedOn(failing, needs) }];
  }
  // A reference stays: its value is renewed where it is kept.
  const keys = own.filter((name) => isSecretName(name) && !isReference(written.env[name] ?? ''));
  const blamed = keys.filter((name) => saidOf(failing).includes(name));
  const refused = blamed.length > 0 ? blamed : keys;
  if (!isRefused || refused.length === 0 || /registry|package index/.test(diagnosis.summary)) return [];
  return [{ kind: 'refused-key', summary: `Give ${refused.join(', ')} a new value.`, needs: refused }];
}
