import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';
import { count, oneLine, truncate } from '../core/text.ts';
import type { ProbeReport, ToolSummary } from '../mcp-client/probe/report.ts';
import type { ProbeRound, ServerProbe } from '../operations/diagnosis/probe.ts';
import { describeServer } from '../servers/select.ts';
import type { Quote } from './quote.ts';
import { firstOf, indented, MAX_LISTED, section } from './quote.ts';

const MAX_NAMED = 20;
const DESCRIPTION_WIDTH = 70;

export const showTokens = (tokens: number): string => tokens.toLocaleString('en-US');
export const showStart = (startMs: number | null): string => (startMs === null ? '-' : prettyMs(startMs));
export const showMemory = (bytes: number | null): string =>
  bytes === null ? '-' : prettyBytes(bytes, { binary: true });

function toolLines(tools: readonly ToolSummary[]): string[] {
  const width = Math.max(...tools.slice(0, MAX_LISTED).map(({ name }) => name.length));
  return tools.map(({ name, tokens, description }) =>
    `${name.padEnd(width)} ${showTokens(tokens).padStart(6)}  ${truncate(description, DESCRIPTION_WIDTH)}`.trimEnd(),
  );
}

function totals({ tools, tokens, prompts, resources, startMs, memoryBytes, strayLines }: ProbeReport): string {
  return [
    `${count(tools.length, 'tool')} (about ${showTokens(tokens)} tokens)`,
    count(prompts.length, 'prompt'),
    count(resources.length, 'resource'),
    ...(startMs === null ? [] : [`started in ${showStart(startMs)}`]),
    ...(memoryBytes === null ? [] : [showMemory(memoryBytes)]),
    count(strayLines, 'stray line'),
  ].join(', ');
}

function headline(title: string, report: ProbeReport): string {
  if (!report.diagnosis) return `${title}: ok. ${totals(report)}.`;
  return `${title}: failed (${report.diagnosis.cause}).${report.tools.length > 0 ? ` ${totals(report)}.` : ''}`;
}

function troubles({ diagnosis, toolProblems, warnings }: ProbeReport): string[] {
  const flaws = toolProblems.map(({ severity, tool, problem, fix }) => `${severity}: ${tool} ${problem}. ${fix}`);
  return [
    ...section(indented, 'Diagnosis', diagnosis ? [diagnosis.summary, `Fix: ${diagnosis.fix}`].map(oneLine) : []),
    ...section(indented, 'Tool problems', flaws.map(oneLine)),
    ...section(indented, 'Warnings', warnings.map(oneLine)),
  ];
}

export function describeReport(title: string, report: ProbeReport, quote: Quote): string {
  const { serverInfo, protocolVersion, diagnosis, toolProblems } = report;
  const names = (items: readonly { name: string }[]): string[] =>
    items.length === 0
      ? []
      : [
          firstOf(
            items.map(({ name }) => name),
            MAX_NAMED,
          ).join(', '),
        ];
  const identity = [serverInfo?.name, serverInfo?.version, protocolVersion && `(protocol ${protocolVersion})`];
  return [
    headline(title, report),
    ...troubles(report),
    ...section(quote, 'Evidence', diagnosis && toolProblems.length === 0 ? diagnosis.evidence : []),
    ...section(quote, 'Server', protocolVersion ? [identity.filter(Boolean).join(' ')] : []),
    ...section(quote, 'Tools, with estimated tokens', toolLines(report.tools)),
    ...section(quote, 'Prompts', names(report.prompts)),
    ...section(quote, 'Resources', names(report.resources)),
    ...section(quote, 'Stray lines on stdout, which can break a client', report.straySample),
  ].join('\n');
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

export function describeProbe(probe: ServerProbe, quote: Quote): string {
  return describeReport(titleOf(probe), probe, quote);
}

export function roundTotals({ servers, skipped }: ProbeRound): string {
  const failed = servers.filter(({ ok }) => !ok).length;
  return `Probed ${count(servers.length, 'server')}: ${servers.length - failed} ok, ${failed} failed, ${skipped.length} skipped.`;
}

export function describeRound(round: ProbeRound, heading = roundTotals(round)): string {
  const { servers, skipped, problems } = round;
  return [
    heading,
    ...servers.flatMap((probe) => [headline(titleOf(probe), probe), ...troubles(probe)]),
    ...skipped.map((server) => `${describeServer(server)}: skipped, as ${server.reason}.`),
    ...problems.map(({ file, message }) => oneLine(`${file}: ${message}`)),
  ].join('\n');
}
