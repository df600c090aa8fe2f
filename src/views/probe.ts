import prettyMs from 'pretty-ms';
import { problemText } from '../core/client-entries.ts';
import { firstOf } from '../core/listing.ts';
import { count, oneLine, truncate } from '../core/text.ts';
import type { ProbeReport, ToolSummary } from '../mcp-client/probe/report.ts';
import type { ProbeRound, ServerProbe } from '../operations/diagnosis/probe.ts';
import { describeServer } from '../servers/select.ts';
import { amountText, memoryText } from './figures.ts';
import { joinLines, listing, MAX_LISTED, type Quote, section } from './layout.ts';

const MAX_NAMED = 20;
const DESCRIPTION_WIDTH = 70;

function toolLines(tools: readonly ToolSummary[]): string[] {
  const width = Math.max(...tools.slice(0, MAX_LISTED).map(({ name }) => name.length));
  return tools.map(({ name, tokens, description }) =>
    `${name.padEnd(width)} ${amountText(tokens).padStart(6)}  ${truncate(description, DESCRIPTION_WIDTH)}`.trimEnd(),
  );
}

function totals({ tools, tokens, prompts, resources, startMs, memoryBytes, strayLines }: ProbeReport): string {
  return [
    `${count(tools.length, 'tool')} (about ${amountText(tokens)} tokens)`,
    count(prompts.length, 'prompt'),
    count(resources.length, 'resource'),
    ...(startMs === null ? [] : [`started in ${prettyMs(startMs)}`]),
    ...(memoryBytes === null ? [] : [memoryText(memoryBytes)]),
    count(strayLines, 'stray line'),
  ].join(', ');
}

function headline(title: string, report: ProbeReport): string {
  if (!report.diagnosis) return `${title}: ok. ${totals(report)}.`;
  return `${title}: failed (${report.diagnosis.cause}).${report.tools.length > 0 ? ` ${totals(report)}.` : ''}`;
}

function troubles({ diagnosis, toolProblems, warnings }: ProbeReport): string {
  const flaws = toolProblems.map(({ severity, tool, problem, fix }) => `${severity}: ${tool} ${problem}. ${fix}`);
  return joinLines(
    listing('Diagnosis', diagnosis ? [diagnosis.summary, `Fix: ${diagnosis.fix}`] : []),
    listing('Tool problems', flaws),
    listing('Warnings', warnings),
  );
}

function namesSection(quote: Quote, label: string, items: readonly { name: string }[]): string {
  const names = items.map(({ name }) => name);
  return items.length === 0 ? '' : quote(label, firstOf(names, MAX_NAMED).join(', '));
}

export function reportText(title: string, report: ProbeReport, quote: Quote): string {
  const { serverInfo, protocolVersion, diagnosis, toolProblems } = report;
  const identity = [serverInfo?.name, serverInfo?.version, protocolVersion && `(protocol ${protocolVersion})`];
  return joinLines(
    headline(title, report),
    troubles(report),
    section(quote, 'Evidence', diagnosis && toolProblems.length === 0 ? diagnosis.evidence : []),
    section(quote, 'Server', protocolVersion ? [identity.filter(Boolean).join(' ')] : []),
    section(quote, 'Tools, with estimated tokens', toolLines(report.tools)),
    namesSection(quote, 'Prompts', report.prompts),
    namesSection(quote, 'Resources', report.resources),
    section(quote, 'Stray lines on stdout, which can break a client', report.straySample),
  );
}

/** A report as data for a model: with lists as long as the text's, and without the log that the evidence quotes. */
export function leanReport({ tools, prompts, resources, stderr, ...rest }: ProbeReport): object {
  return {
    ...rest,
    toolCount: tools.length,
    tools: tools.slice(0, MAX_LISTED),
    promptCount: prompts.length,
    prompts: prompts.slice(0, MAX_NAMED),
    resourceCount: resources.length,
    resources: resources.slice(0, MAX_NAMED),
  };
}

const titleOf = (probe: ServerProbe): string => describeServer(probe) + (probe.via === 'relay' ? ', live' : '');

export function probeText(probe: ServerProbe, quote: Quote): string {
  return reportText(titleOf(probe), probe, quote);
}

export function roundTotals({ servers, skipped }: Omit<ProbeRound, 'ok'>): string {
  const failed = servers.filter(({ ok }) => !ok).length;
  return `Probed ${count(servers.length, 'server')}: ${servers.length - failed} ok, ${failed} failed, ${skipped.length} skipped.`;
}

export function roundText(round: ProbeRound, heading = roundTotals(round)): string {
  const { servers, skipped, problems } = round;
  return joinLines(
    heading,
    ...servers.flatMap((probe) => [headline(titleOf(probe), probe), troubles(probe)]),
    ...skipped.map((server) => `${describeServer(server)}: skipped, as ${server.reason}.`),
    ...problems.map(problemText).map(oneLine),
  );
}
