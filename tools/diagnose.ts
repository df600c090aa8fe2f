import * as z from 'zod';
import { loadSettingsInForce } from '../src/config/load.ts';
import { quoteUntrusted } from '../src/core/text.ts';
import { dashboardAddress } from '../src/operations/advice.ts';
import {
  type Checkup,
  checkEverything,
  diagnoseServer,
  type RepairableDiagnosis,
} from '../src/operations/checkup/diagnose.ts';
import type { ProposedRepair } from '../src/operations/repair/result.ts';
import { describePinChange } from '../src/servers/pins.ts';
import * as text from '../src/views/diagnosis.ts';
import { joinLines } from '../src/views/layout.ts';
import { ADOPT_NEW_BY_TOOL, newServersText } from '../src/views/new-servers.ts';
import { ofNote, withinBudget } from './shared/budget.ts';
import { defineTool, scopeInput, type ToolAnswer } from './shared/tool.ts';

const byTool = (): string => 'call mcp_repair.';

/** The user sees the diff when asked, so a model is spared it. */
const proposed = ({ kind, summary, needs }: ProposedRepair): object =>
  ofNote({ kind, summary, needs, tool: 'mcp_repair' });

function ofServer(report: RepairableDiagnosis): ToolAnswer {
  const { name, client, project, condition, cause, permanent, summary, fix, notes, next, repair } = report;
  const { ours, servers } = text.splitEvidence(report);
  const found = ofNote({ evidence: ours, untrustedServerOutput: servers, notes });
  return {
    text: text.diagnosisText(report, quoteUntrusted, byTool),
    data: {
      name,
      client,
      project,
      condition,
      cause,
      permanent,
      summary,
      ...found,
      fix,
      ...ofNote({ next, repair: repair && proposed(repair) }),
    },
  };
}

function brief({
  name,
  client,
  project,
  condition,
  cause,
  summary,
  fix,
  notes,
  next,
  repair,
}: RepairableDiagnosis): object {
  const found = ofNote({ summary: condition !== 'working' && summary, notes, repair: repair?.summary });
  return { name, client, project, condition, cause, ...found, ...(condition === 'broken' && { fix, next: next[0] }) };
}

function ofCheckup(checkup: Checkup, dashboard: string | null): ToolAnswer {
  const { ok, servers, services, pinChanges, leftovers, problems } = checkup;
  const lists = { detailed: servers.filter(text.isOfNote), pinChanges, leftovers, problems };
  return withinBudget(lists, ({ detailed, ...shown }) => {
    const more = {
      others: text.namesByVerdict(servers.filter((report) => !detailed.includes(report))),
      pinChanges: shown.pinChanges.map((change) => describePinChange(change)),
      leftovers: shown.leftovers.map(text.leftoverText),
      repairs: checkup.repairs.map(({ summary }) => summary),
      services,
      reconnects: checkup.reconnects,
      newServers: newServersText(checkup.newServers, ADOPT_NEW_BY_TOOL),
      problems: shown.problems,
      dashboard,
    };
    return {
      text: joinLines(
        text.checkupText({ ...checkup, ...shown }, detailed, byTool),
        dashboard && `Dashboard: ${dashboard}`,
      ),
      data: { ok, summary: text.checkupTotals(servers), servers: detailed.map(brief), ...ofNote(more) },
    };
  });
}

export const diagnoseTool = defineTool({
  name: 'mcp_diagnose',
  description:
    'Why an MCP server fails or dropped: cause, evidence and fix. Call this first when one is broken (no name: all). May start it briefly.',
  input: { name: z.string().optional(), ...scopeInput },
  annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: true },
  async run({ name, ...scope }, context) {
    if (name !== undefined) return ofServer(await diagnoseServer(context, { name, ...scope }));
    return ofCheckup(await checkEverything(context, scope), dashboardAddress(loadSettingsInForce(context).settings));
  },
});
