import prettyMs from 'pretty-ms';
import { ownCommand } from '../config/own-command.ts';
import { problemText } from '../core/client-entries.ts';
import type { Diagnosis } from '../core/diagnosis.ts';
import { groupBy } from '../core/group-by.ts';
import { count, oneLine } from '../core/text.ts';
import { isOurRemark } from '../diagnosis/classify.ts';
import type { Checkup, RepairableDiagnosis } from '../operations/checkup/diagnose.ts';
import { describeCause, type ServerDiagnosis, verdictOf } from '../operations/diagnosis/report.ts';
import { describeService } from '../operations/supervision/services.ts';
import type { Leftover } from '../servers/copies/leftovers.ts';
import { describePinChange } from '../servers/pins.ts';
import { describeServer } from '../servers/select.ts';
import { memoryText } from './figures.ts';
import { indented, joinLines, listing, type Quote, section } from './layout.ts';
import { newServersText } from './new-servers.ts';

const headline = (report: ServerDiagnosis): string => `${describeServer(report)}: ${verdictOf(report)}`;

/** The evidence in two parts: what we found, and the server's own words that the summary does not quote already. */
export function splitEvidence({ sources, summary }: ServerDiagnosis): { ours: string[]; servers: string[] } {
  const ours = sources.map(({ source, age, found, lines }) =>
    [`${source}, ${age}: ${found}`, ...(source === 'preflight' ? lines : [])].join('; '),
  );
  const said = sources.flatMap(({ source, lines }) => (source === 'preflight' ? [] : lines));
  return { ours, servers: [...new Set(said)].filter((line) => !isOurRemark(line) && !summary.includes(line)) };
}

export function logDiagnosisText(diagnosis: Diagnosis): string {
  const { cause, summary, fix, evidence } = diagnosis;
  const advice = cause !== 'healthy' && `Fix: ${fix}`;
  return joinLines(`Cause: ${describeCause(diagnosis)}`, summary, section(indented, 'Evidence', evidence), advice);
}

/** The end of a sentence that says how its reader has a server repaired, or all of them. */
type HowToRepair = (name?: string) => string;

const byCommand: HowToRepair = (name) => `run: ${ownCommand('repair', ...(name === undefined ? [] : [name]))}`;

export function diagnosisText(report: RepairableDiagnosis, quote: Quote, how = byCommand): string {
  const { name, summary, fix, notes, next, repair } = report;
  const { ours, servers } = splitEvidence(report);
  return joinLines(
    headline(report),
    oneLine(summary),
    listing('Evidence', ours),
    section(quote, 'It wrote', servers),
    listing('Notes', notes),
    `Fix: ${oneLine(fix)}`,
    ...next.map(oneLine),
    repair && oneLine(`Repair: ${repair.summary} To try that, ${how(name)}`),
  );
}

/** Whether a checkup has more to say of a server than its verdict. */
export const isOfNote = ({ condition, cause, notes, repair }: RepairableDiagnosis): boolean =>
  notes.length > 0 ||
  repair !== null ||
  !(condition === 'working' || (condition === 'unproven' && cause === 'unknown'));

function entryOf(report: RepairableDiagnosis): string {
  const { condition, summary, fix, notes, next, repair } = report;
  return listing(headline(report), [
    ...(condition === 'working' ? [] : [summary]),
    ...notes,
    ...(condition === 'broken' ? [`Fix: ${fix}`, ...next.slice(0, 1)] : []),
    ...(repair ? [`Repair: ${repair.summary}`] : []),
  ]);
}

/** The servers of which there is only a verdict to give, by that verdict. */
export function namesByVerdict(servers: readonly ServerDiagnosis[]): Record<string, string[]> {
  const groups = groupBy(servers, (report) => `${verdictOf(report)}${report.client ? ` (${report.client})` : ''}`);
  return Object.fromEntries([...groups].map(([title, reports]) => [title, reports.map(({ name }) => oneLine(name))]));
}

export function leftoverText({ name, pids, memoryBytes, uptimeMs, command }: Leftover): string {
  const age = prettyMs(uptimeMs, { compact: true, verbose: true });
  return oneLine(
    `${name ?? command}: ${memoryText(memoryBytes)}, started ${age} ago. To end it: kill ${pids.join(' ')}`,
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

/** The servers that are not `detailed` are given by name and verdict. */
export function checkupText(checkup: Checkup, detailed = checkup.servers.filter(isOfNote), how = byCommand): string {
  const { servers, repairs, services, pinChanges, leftovers, problems } = checkup;
  const named = namesByVerdict(servers.filter((report) => !detailed.includes(report)));
  return joinLines(
    checkupTotals(servers),
    ...detailed.map(entryOf),
    ...Object.entries(named).map(([verdict, names]) => `${verdict}: ${names.join(', ')}`),
    listing(
      'Changed servers',
      pinChanges.map((change) => describePinChange(change)),
    ),
    listing('Server processes whose client is gone', leftovers.map(leftoverText)),
    listing('Services', services.map(describeService)),
    ...problems.map(problemText).map(oneLine),
    ...checkup.reconnects,
    newServersText(checkup.newServers),
    listing(
      'Other repairs',
      repairs.map(({ summary }) => summary),
    ),
    (repairs.length > 0 || servers.some(({ repair }) => repair)) && `To try the repairs, ${how()}`,
  );
}
