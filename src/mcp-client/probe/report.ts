import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import type { Diagnosis } from '../../core/diagnosis.ts';
import { stringAt } from '../../core/json.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import { oneLine, printable, truncate } from '../../core/text.ts';
import { estimateTokens } from '../../core/tokens.ts';
import { byToolProblems } from '../../diagnosis/steps/output.ts';
import { lintTools, type ToolProblem } from '../../diagnosis/tool-lint.ts';
import { nameLimitsOf, tooManyTools } from './client-limits.ts';
import type { Observation } from './observe.ts';

const MAX_NAME_LENGTH = 200;
const MAX_DESCRIPTION_LENGTH = 200;
const STDERR_LINES = 20;
const MAX_STDERR_LENGTH = 4000;

export interface ToolSummary {
  name: string;
  tokens: number;
  /** Its beginning. */
  description: string;
}

/** What a probe found, redacted. */
export interface ProbeReport {
  /** It opened a connection and listed tools that clients accept. Otherwise `diagnosis` says why not. */
  ok: boolean;
  protocolVersion: string | null;
  serverInfo: { name: string; version: string | null } | null;
  tools: ToolSummary[];
  tokens: number;
  prompts: { name: string }[];
  resources: { name: string; uri: string }[];
  startMs: number | null;
  memoryBytes: number | null;
  /** How many lines of stdout were no JSON-RPC. */
  strayLines: number;
  straySample: string[];
  toolProblems: ToolProblem[];
  warnings: string[];
  /** Its last lines. */
  stderr: string;
  diagnosis: Diagnosis | null;
}

/** A probe's report, with the tool list as the server sent it: unredacted, and null where it was not read whole. */
export interface Probed {
  report: ProbeReport;
  definitions: unknown[] | null;
}

export interface ProbeSubject {
  name: string;
  /** The client whose limits on tool names apply. */
  client?: ClientDescriptor;
  redactor: Redactor;
}

/** `failure` is the verdict on a probe that did not get as far as the whole tool list. */
export function toProbed(
  seen: Observation,
  failure: Diagnosis | null,
  { name, client, redactor }: ProbeSubject,
): Probed {
  const clean = (text: string): string => redactor.text(printable(text));
  // Redacted before it is cut, since half a secret would not be recognised.
  const short = (text = '', length = MAX_NAME_LENGTH): string => truncate(oneLine(clean(text)), length);
  const nameOf = (item: unknown): string => short(stringAt(item, 'name'));
  const { greeting, lists } = seen;
  const tools = lists.tools.map((tool) => ({
    name: nameOf(tool),
    tokens: estimateTokens(tool),
    description: short(stringAt(tool, 'description'), MAX_DESCRIPTION_LENGTH),
  }));
  const toolProblems = redactor.data(lintTools(lists.tools, nameLimitsOf(client, name)));
  const diagnosis = redactor.data(failure ?? byToolProblems(toolProblems) ?? null);
  const info = greeting?.serverInfo;
  const report = {
    ok: diagnosis === null,
    protocolVersion: greeting && short(greeting.protocolVersion),
    serverInfo: info ? { name: short(info.name), version: info.version && short(info.version) } : null,
    tools,
    tokens: tools.reduce((sum, { tokens }) => sum + tokens, 0),
    prompts: lists.prompts.map((prompt) => ({ name: nameOf(prompt) })),
    resources: lists.resources.map((resource) => ({ name: nameOf(resource), uri: short(stringAt(resource, 'uri')) })),
    startMs: seen.startMs,
    memoryBytes: seen.memoryBytes,
    strayLines: seen.strayLines,
    straySample: seen.straySample.map((line) => short(line)),
    toolProblems,
    warnings: [...redactor.data(seen.warnings), ...tooManyTools(client, tools.length)],
    stderr: clean(seen.stderr).trimEnd().split('\n').slice(-STDERR_LINES).join('\n').slice(-MAX_STDERR_LENGTH),
    diagnosis,
  };
  return { report, definitions: failure ? null : lists.tools };
}
