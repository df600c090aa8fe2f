import * as z from 'zod';
import { quoteUntrusted } from '../src/core/text.ts';
import { type ProbeRound, probeAll, probeServer, type ServerProbe } from '../src/operations/diagnosis/probe.ts';
import { joinLines } from '../src/views/layout.ts';
import { leanReport, probeText, roundText, roundTotals } from '../src/views/probe.ts';
import { ofNote, omission, withinBudget } from './shared/budget.ts';
import { defineTool, scopeInput, type ToolAnswer, untrusted } from './shared/tool.ts';

/** Every server's whole lists would cost a model more than the servers themselves do. */
function brief(probe: ServerProbe): object {
  const { name, client, project, ok, tools, tokens, startMs, memoryBytes, diagnosis } = probe;
  const { strayLines, toolProblems, warnings } = probe;
  const failure = diagnosis && { cause: diagnosis.cause, summary: diagnosis.summary, fix: diagnosis.fix };
  const faults = ofNote({ strayLines, diagnosis: failure, toolProblems, warnings });
  return { name, client, project, ok, toolCount: tools.length, tokens, startMs, memoryBytes, ...faults };
}

/** What fails comes first, and then what costs most. */
function ofRound({ ok, ...whole }: ProbeRound): ToolAnswer {
  const sorted = whole.servers.toSorted((a, b) => Number(a.ok) - Number(b.ok) || b.tokens - a.tokens);
  const summary = roundTotals(whole);
  return withinBudget({ ...whole, servers: sorted }, ({ servers, skipped, problems }) => {
    const omitted = omission([...sorted.slice(servers.length), ...whole.skipped.slice(skipped.length)]);
    return {
      text: joinLines(roundText({ ok, servers, skipped, problems }, summary), omitted),
      data: { ok, summary, servers: servers.map(brief), ...ofNote({ skipped, omitted, problems }) },
    };
  });
}

export const probeTool = defineTool({
  name: 'mcp_probe',
  description:
    'Handshake with a configured server (no name: all) and list its tools with token cost, start time and faults. May start it briefly.',
  input: { name: z.string().optional(), ...scopeInput },
  annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: true },
  async run({ name, ...scope }, context) {
    if (name === undefined) return ofRound(await probeAll(context, scope));
    const probe = await probeServer(context, { name, ...scope });
    return { text: probeText(probe, quoteUntrusted), data: { untrusted, ...leanReport(probe) } };
  },
});
