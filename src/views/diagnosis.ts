import prettyMs from 'pretty-ms';
import type { Diagnosis } from '../core/diagnosis.ts';
import { groupBy } from '../core/group-by.ts';
import { count, oneLine } from '../core/text.ts';
import { isOurRemark } from '../diagnosis/classify.ts';
import type { Checkup } from '../operations/diagnosis/diagnose.ts';
import { describeCause, type ServerDiagnosis, verdictOf } from '../operations/diagnosis/report.ts';
import { describeService } from '../operations/supervision/services.ts';
import type { Leftover } from '../servers/copies/leftovers.ts';
import { describePinChange } from '../servers/pins.ts';
import { describeServer } from '../servers/select.ts';
import { showMemory } from './probe.ts';
import { indented, type Quote, section } from './quote.ts';

const headline = (report: ServerDiagnosis): string => `${describeServer(report)}: ${verdictOf(report)}`;

/** The evidence in two parts: what we found, and the server's own words that the summary does not quote already. */
export function splitEvidence({ sources, summary }: ServerDiagnosis): { ours: string[]; servers: string[] } {
  const ours = sources.map(({ source, age, found, lines }) =>
    [`${source}, ${age}: ${found}`, ...(source === 'preflight' ? lines : [])].join('; '),
  );
  const said = sources.flatMap(({ source, lines }) => (source === 'preflight' ? [] : lines));
  return { ours, servers: [...new Set(said)].filter((line) => !isOurRemark(line) && !summary.includes(line)) };
}

export function describeLogDiagnosis(diagnosis: Diagnosis): string {
  const { cause, summary, fix, evidence } = diagnosis;
  const advice = cause === 'healthy' ? [] : [`Fix: ${fix}`];
  return [`Cause: ${describeCause(diagnosis)}`, summary, ...section(indented, 'Evidence', evidence), ...advice].join(
    '\n',
  );
}

export function describeDiagnosis(report: ServerDiagnosis, quote: Quote): string {
  const { summary, fix, notes, next } = report;
  const { ours, servers } = splitEvidence(report);
  return [
    headline(report),
    oneLine(summary),
    ...section(indented, 'Evidence', ours.map(oneLine)),
    ...section(quote, 'It wrote', servers),
    ...section(indented, 'Notes', notes.map(oneLine)),
    `Fix: ${oneLine(fix)}`,
    ...next.map(oneLine),
  ].join('\n');
}

/** Whether a checkup has more to say of a server than its verdict. */
export const isOfNote = ({ condition, cause, notes }: ServerDiagnosis): boolean =>
  notes.length > 0 || !(condition === 'working' || (condition === 'unproven' && cause === 'unknown'));

function entryOf(report: ServerDiagnosis): string[] {
  const { condition, summary, fix, notes, next } = report;
  const lines = [
    ...(condition === 'working' ? [] : [summary]),
    ...notes,
    ...(condition === 'broken' ? [`Fix: ${fix}`, ...next.slice(0, 1)] : []),
  ];
  return section(indented, headline(report), lines.map(oneLine));
}

/** The servers of which there is only a verdict to give, by that verdict. */
export function namesByVerdict(servers: readonly ServerDiagnosis[]): Record<string, string[]> {
  const groups = groupBy(servers, (report) => `${verdictOf(report)}${report.client ? ` (${report.client})` : ''}`);
  return Object.fromEntries([...groups].map(([title, reports]) => [title, reports.map(({ name }) => oneLine(name))]));
}

export function describeLeftover({ name, pids, memoryBytes, uptimeMs, command }: Leftover): string {
  const age = prettyMs(uptimeMs, { compact: true, verbose: true });
  return oneLine(
    `${name ?? command}: ${showMemory(memoryBytes)}, started ${age} ago. To end it: kill ${pids.join(' ')}`,
  );
}

export function checkupTotals(servers: readonly ServerDiagnosis[]): string {
  const tally = (...conditions: string[]): number =>
    servers.filter(({ condition }) => conditions.includes(condition)).length;
  const unproven = tally('unproven') > 0 ? `, ${tally('unproven')} running but not seen to work` : '';
  const totals = `${tally('broken')} broken, ${tally('working', 'recovered')} working${unproven}, ${tally('unchecked')} not checked`;
  return servers.length === 0
    ? 'No client has an MCP server configured.'
    : `${count(servers.length, 'server')}: ${totals}.`;
}

/** Past `maxDetailed` servers, the rest are given by name and verdict. */
export function describeCheckup(
  { servers, services, pinChanges, leftovers, problems }: Checkup,
  maxDetailed = Number.POSITIVE_INFINITY,
): string {
  const detailed = servers.filter(isOfNote).slice(0, maxDetailed);
  const named = namesByVerdict(servers.filter((report) => !detailed.includes(report)));
  return [
    checkupTotals(servers),
    ...detailed.flatMap(entryOf),
    ...Object.entries(named).map(([verdict, names]) => `${verdict}: ${names.join(', ')}`),
    ...section(
      indented,
      'Changed servers',
      pinChanges.slice(0, maxDetailed).map((change) => oneLine(describePinChange(change))),
    ),
    ...section(
      indented,
      'Server processes whose client is gone',
      leftovers.slice(0, maxDetailed).map(describeLeftover),
    ),
    ...section(
      indented,
      'Services',
      services.map((service) => oneLine(describeService(service))),
    ),
    ...problems.slice(0, maxDetailed).map(({ file, message }) => oneLine(`${file}: ${message}`)),
  ].join('\n');
}
