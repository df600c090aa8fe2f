import type { FileProblem } from '../core/client-entries.ts';
import { describeProof, type ServiceReport } from '../operations/supervision/services.ts';
import { joinParagraphs, type Tabulate } from './layout.ts';

export function servicesText(
  { services, problems }: { services: ServiceReport[]; problems: FileProblem[] },
  table: Tabulate,
): string {
  if (services.length + problems.length === 0) return 'No host services. Declare them under "services" in the config.';
  const rows = services.map((service) => {
    const { name, label, state, endpoint, neededBy } = service;
    const title = label === name ? name : `${name} (${label})`;
    return [title, state, endpoint, describeProof(service), neededBy.join(', ')];
  });
  const notes = services.flatMap(({ name, why, notes, failure, logFile }) =>
    [why, notes, failure && `the last start failed: ${failure}. Log: ${logFile}`]
      .filter(Boolean)
      .map((note) => `${name}: ${note}`),
  );
  const overview = rows.length > 0 ? table(['SERVICE', 'STATE', 'PROBE', 'COLD START', 'NEEDED BY'], rows) : '';
  return joinParagraphs(overview, notes.join('\n'), problems.map(({ message }) => message).join('\n'));
}

export function stopText({ name, stoppedPids }: ServiceReport & { stoppedPids: number[] }): string {
  return stoppedPids.length > 0 ? `Stopped ${name} (pid ${stoppedPids.join(', ')}).` : `${name} is down.`;
}
