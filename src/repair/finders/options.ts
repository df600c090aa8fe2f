// An option or a subcommand that the command lacks, or must not have.
import { isDeepStrictEqual } from 'node:util';
import { distance } from 'fastest-levenshtein';
import { pythonSpec } from '../../packages/spec.ts';
import type { Candidate } from '../candidate.ts';
import { containerOptions, type Fault, firstMatch, withArgument } from '../facts/failure.ts';

const UV_COMMANDS = ['run', 'tool', 'pip', 'sync', 'python', 'venv', 'install', 'exec', 'start'];
const OTHER_TRANSPORT = /^(?:sse|http|streamable[-_]?http)$/i;

export function containerInput(fault: Fault): Candidate[] {
  const { start, end } = containerOptions(fault) ?? {};
  if (start === undefined) return [];
  const { args: before } = fault.written;
  const options = before.slice(start, end).flatMap((option) => {
    if (/^--(?:tty|detach)(?:=true)?$/.test(option)) return [];
    return /^-[dit]+$/.test(option) ? (option.includes('i') ? ['-i'] : []) : [option];
  });
  const hasInput = options.some((option) => /^(?:-i[a-z]?|--interactive(?:=true)?)$/.test(option));
  const args = [...before.slice(0, start), ...(hasInput ? [] : ['-i']), ...options, ...before.slice(end)];
  const summary = 'Run the container with -i, and without -t or -d, so that it gets the messages.';
  return isDeepStrictEqual(args, before) ? [] : [{ kind: 'container-input', summary, patch: { args } }];
}

export function runnerWords(fault: Fault): Candidate[] {
  const { program, said, written, launch } = fault;
  const [first = ''] = launch.args;
  const inFront = (summary: string, ...words: string[]): Candidate[] => [
    { kind: 'runner', summary, patch: { args: [...words, ...written.args] } },
  ];
  if (program === 'npx' && /Ok to proceed|no YES option/.test(said) && !/^-(?:y|n|-yes|-no)\b/.test(first))
    return inFront('Give npx -y, since nobody can answer its question.', '-y');
  if (program === 'uv' && /unrecognized subcommand|unexpected argument '--(?:from|with)/.test(said)) {
    if (first.endsWith('.py')) return inFront('Start the script with uv run.', 'run');
    // A mistyped subcommand must not be fetched as a package.
    const isPackage = pythonSpec(first) && UV_COMMANDS.every((command) => distance(command, first) > 2);
    if (isPackage || first === '--from')
      return inFront('Start the package with uv tool run, as uvx does.', 'tool', 'run');
  }
  const [, spec, executable] = /Use `(?:uvx|uv tool run) --from (\S+) ([\w.-]+)` instead/.exec(said) ?? [];
  const at = launch.args.findIndex((arg) => spec !== undefined && pythonSpec(arg)?.name === pythonSpec(spec)?.name);
  if (!/^uvx?$/.test(program) || !executable || at === -1 || launch.args.includes('--from')) return [];
  const patch = withArgument(fault, at, '--from', written.args[at] ?? '', executable);
  return [{ kind: 'runner', summary: `Run ${executable}, the package's only command.`, patch }];
}

/** The words that a server's own usage text gives for stdio. */
function stdioWords(said: string): string[] | undefined {
  if (/(?<![\w-])--stdio\b/.test(said)) return ['--stdio'];
  const option = firstMatch(
    said,
    /(?<![\w-])(--(?:[a-z]+-)?(?:transport|mode|protocol)(?:-type)?)\b(?:(?! --).){0,120}\bstdio\b/i,
  );
  if (option) return [option, 'stdio'];
  return /^ +stdio {2,}\S|[{<[](?:\w+[,|])*stdio(?:[,|]\w+)*[}>\]]/m.test(said) ? ['stdio'] : undefined;
}

export function stdioOption(fault: Fault): Candidate[] {
  const { args } = fault.launch;
  if (args.some((arg) => /^(?:--|--[\w-]+=)?stdio$/.test(arg))) return [];
  const candidate = (words: string, patch: Candidate['patch']): Candidate[] => [
    { kind: 'stdio-option', summary: `Give it ${words}, so that it speaks to its client.`, patch },
  ];
  const at = args.findIndex((arg, index) => {
    const [option = '', value = ''] = arg.includes('=') ? arg.split('=') : [args[index - 1], arg];
    return option === '--transport' && OTHER_TRANSPORT.test(value);
  });
  // A bridge's --transport is about its far end.
  if (at !== -1 && !args.some((arg) => /^https?:/.test(arg)))
    return candidate('--transport stdio', withArgument(fault, at, (args[at] ?? '').replace(/[^=]+$/, 'stdio')));
  const words = stdioWords(fault.said);
  return words ? candidate(words.join(' '), { args: [...fault.written.args, ...words] }) : [];
}
