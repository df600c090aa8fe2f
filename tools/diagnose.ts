import * as z from 'zod';
import { loadSettingsInForce } from '../src/config/load.ts';
import { quoteUntrusted } from '../src/core/text.ts';
import { dashboardAddress } from '../src/operations/advice.ts';
import { type Checkup, checkEverything, diagnoseServer } from '../src/operations/diagnosis/diagnose.ts';
import type { ServerDiagnosis } from '../src/operations/diagnosis/report.ts';
import { describePinChange } from '../src/servers/pins.ts';
import * as text from '../src/views/diagnosis.ts';
import { ofNote, withinBudget } from './shared/budget.ts';
import { defineTool, scopeInput, type ToolAnswer } from './shared/tool.ts';

function ofServer(report: ServerDiagnosis): ToolAnswer {
  const { name, client, project, condition, cause, permanent, summary, fix, notes, next } = report;
  const { ours, servers } = text.splitEvidence(report);
  const found = ofNote({ evidence: ours, untrustedServerOutput: servers, notes });
  return {
    text: text.describeDiagnosis(report, quoteUntrusted),
    data: { name, client, project, condition, cause, permanent, summary, ...found, fix, ...ofNote({ next }) },
  };
}

function ofCheckup(checkup: Checkup, items: number, dashboard: string | null): ToolAnswer {
  const detailed = checkup.servers.filter(text.isOfNote).slice(0, items);
  const servers = detailed.map(({ name, client, project, condition, cause, summary, fix, notes, next }) => ({
    ...{ name, client, project, condition, cause },
    ...ofNote({ summary: condition !== 'working' && summary, notes }),
    ...(condition === 'broken' && { fix, next: next[0] }),
  }));
  const more = {
    others: text.namesByVerdict(checkup.servers.filter((report) => !detailed.includes(report))),
    pinChanges: checkup.pinChanges.slice(0, items).map(describePinChange),
    leftovers: checkup.leftovers.slice(0, items).map(text.describeLeftover),
    services: checkup.services,
    problems: checkup.problems.slice(0, items),
    dashboard,
  };
  return {
    text: [text.describeCheckup(checkup, items), dashboard && `Dashboard: ${dashboard}`].filter(Boolean).join('\n'),
    data: { ok: checkup.ok, summary: text.checkupTotals(checkup.servers), servers, ...ofNote(more) },
  };
}

export const diagnoseTool = defineTool({
  name: 'mcp_diagnose',
  description:
    'Why an MCP server fails or dropped: cause, evidence and fix. Call this first when one is broken (no name: all). May start it briefly.',
  input: { name: z.string().optional(), ...scopeInput },
  annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: true },
  async run({ name, ...scope }, context) {
    if (name !== undefined) return ofServer(await diagnoseServer(context, { name, ...scope }));
    const checkup = await checkEverything(context, scope);
    const dashboard = dashboardAddress(loadSettingsInForce(context).settings);
    const { servers, pinChanges, leftovers, problems } = checkup;
    const most = Math.max(...[servers, pinChanges, leftovers, problems].map(({ length }) => length));
    return withinBudget(most, (items) => ofCheckup(checkup, items, dashboard));
  },
});
