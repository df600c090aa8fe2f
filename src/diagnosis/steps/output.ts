import type { Diagnosis } from '../../core/diagnosis.ts';
import { tryParseJson, valueAt } from '../../core/json.ts';
import { isProtocolLine, type ParsedLog } from '../log/parsed-log.ts';
import { STRAY_OUTPUT_RULE } from '../rules/protocol.ts';
import { lintTools, type ToolProblem } from '../tool-lint.ts';
import { permanentDiagnosis, quoted } from '../verdict.ts';

/** The verdict on a tool list that clients would reject, given its lint. */
export function byToolProblems(problems: readonly ToolProblem[]): Diagnosis | undefined {
  const errors = problems.filter(({ severity }) => severity === 'error');
  const [first] = errors;
  if (!first) return undefined;
  const summary = `The tool ${quoted(first.tool)} ${first.problem}, which can make a client reject the whole tool list.`;
  const fix = `${first.fix} Until the server does, hide that tool with "tools.deny".`;
  const evidence = errors.map(({ tool, problem }) => `${tool} ${problem}`);
  return permanentDiagnosis('protocol-error', summary, fix, evidence);
}

export function byToolList({ output, ended, phase }: ParsedLog): Diagnosis | undefined {
  if (ended && phase === 'running') return undefined;
  const lists = output.map((line) => valueAt(tryParseJson(line.slice(line.indexOf('{'))), 'result', 'tools'));
  return byToolProblems(lists.filter(Array.isArray).flatMap((tools) => lintTools(tools)));
}

function strayPart(line: string): string {
  return (isProtocolLine(line) ? line.slice(0, line.indexOf('{')) : line).trim();
}

/** Text on stdout that is not the protocol's. It explains a confused client, never a process that has died. */
export function byStrayOutput({ output, ended, hang, exitCode, phase }: ParsedLog): Diagnosis | undefined {
  const lines = output.map(strayPart).filter((line) => line !== '');
  const [first] = lines;
  const answered = output.some(isProtocolLine);
  const died = ended && !(answered && exitCode === 0 && phase !== 'running');
  if (first === undefined || died) return undefined;
  // A banner does not explain a server that then falls silent, unless an answer came with it.
  return hang && !answered ? undefined : strayVerdict(lines);
}

export function strayVerdict(lines: string[]): Diagnosis {
  const summary = `The server writes text that is not JSON-RPC to stdout, such as ${quoted(lines[0] ?? '')}.`;
  return permanentDiagnosis('stdout-pollution', summary, STRAY_OUTPUT_RULE.fix, lines);
}
