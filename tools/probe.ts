import * as z from 'zod';
import { quoteUntrusted } from '../src/core/text.ts';
import { type ProbeRound, probeAll, probeServer, type ServerProbe } from '../src/operations/diagnosis/probe.ts';
import { describeProbe, describeRound, leanReport, roundTotals } from '../src/views/probe.ts';
import { ofNote, omission, withinBudget } from './shared/budget.ts';
import { defineTool, scopeInput, type ToolAnswer } from './shared/tool.ts';
import { untrusted } from './shared/untrusted.ts';

/** Every server's whole lists would cost a model more than the servers themselves do. */
function totalsOf(probe: ServerProbe): object {
  const {
    name,
    client,
    project,
    ok,
    tools,
    tokens,
    startMs,
    memoryBytes,
    strayLines,
    diagnosis,
    toolProblems,
    warnings,
  } = probe;
  const failure = diagnosis && { cause: diagnosis.cause, summary: diagnosis.summary, fix: diagnosis.fix };
  return {
    name,
    client,
    project,
    ok,
    toolCount: tools.length,
    tokens,
    startMs,
    memoryBytes,
    ...ofNote({ strayLines, diagnosis: failure, toolProblems, warnings }),
  };
}

/** What fails comes first, and then what costs most. */
function ofRound(round: ProbeRound, items: number): ToolAnswer {
  const sorted = round.servers.toSorted((a, b) => Number(a.ok) - Number(b.ok) || b.tokens - a.tokens);
  const [servers, skipped, problems] = [
    sorted.slice(0, items),
    round.skipped.slice(0, items),
    round.problems.slice(0, items),
  ];
  const omitted = omission([...sorted.slice(items), ...round.skipped.slice(items)], 'Ask for one by name.');
  const summary = roundTotals(round);
  return {
    text: [describeRound({ ...round, servers, skipped, problems }, summary), omitted].filter(Boolean).join('\n'),
    data: { ok: round.ok, summary, servers: servers.map(totalsOf), ...ofNote({ skipped, omitted, problems }) },
  };
}

export const probeTool = defineTool({
  name: 'mcp_probe',
  description:
    'Handshake with a configured server (no name: all) and list its tools with token cost, start time and faults. May start it briefly.',
  input: { name: z.string().optional(), ...scopeInput },
  annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: true },
  async run({ name, ...scope }, context) {
    if (name === undefined) {
      const round = await probeAll(context, scope);
      return withinBudget(round.servers.length + round.skipped.length + round.problems.length, (items) =>
        ofRound(round, items),
      );
    }
    const probe = await probeServer(context, { name, ...scope });
    return { text: describeProbe(probe, quoteUntrusted), data: { untrusted, ...leanReport(probe) } };
  },
});
