import type { Command } from 'commander';
import type { FileProblem } from '../../core/client-entries.ts';
import {
  describeProof,
  describeService,
  listServices,
  type ServiceReport,
  startService,
  stopService,
} from '../../operations/supervision/services.ts';
import { explicitDemand } from '../../services/demand.ts';
import { type CommonOptions, contextOf, jsonOption, show, withExamples } from '../front.ts';
import { table } from '../table.ts';

function renderList({ services, problems }: { services: ServiceReport[]; problems: FileProblem[] }): string {
  if (services.length + problems.length === 0) return 'No host services. Declare them under "services" in the config.';
  const rows = services.map((service) => {
    const { name, label, state, endpoint, neededBy } = service;
    const title = label === name ? name : `${name} (${label})`;
    return [title, state, endpoint, describeProof(service), neededBy.join(', ')];
  });
  const notes = services.flatMap(({ name, why, notes, failure, logFile }) =>
    [why, notes, failure && `the last start failed: ${failure}. Log: ${logFile}`].flatMap((note) =>
      note ? [`${name}: ${note}`] : [],
    ),
  );
  const overview = rows.length > 0 ? table(['SERVICE', 'STATE', 'PROBE', 'COLD START', 'NEEDED BY'], rows) : '';
  return [overview, notes.join('\n'), problems.map(({ message }) => message).join('\n')].filter(Boolean).join('\n\n');
}

function renderStop({ name, stoppedPids }: ServiceReport & { stoppedPids: number[] }): string {
  return stoppedPids.length > 0 ? `Stopped ${name} (pid ${stoppedPids.join(', ')}).` : `${name} is down.`;
}

export function addServicesCommands(program: Command): void {
  const services = program.command('services').description('list, start and stop the host programs that servers need');
  withExamples(services, 'services', 'services start chrome', 'services stop chrome');

  withExamples(services.command('list', { isDefault: true }), 'services list --json')
    .description('probe every host service; starts nothing')
    .addOption(jsonOption())
    .action(async (options: CommonOptions, command: Command) => {
      const result = await listServices(contextOf(command));
      show(options, result, renderList);
      if (result.problems.length > 0) process.exitCode = 1;
    });

  withExamples(services.command('start <name>'), 'services start chrome')
    .description('start a host service after those it requires, and wait for its probe')
    .addOption(jsonOption())
    .action(async (name: string, options: CommonOptions, command: Command) => {
      show(options, await startService(contextOf(command), name, explicitDemand('command line')), describeService);
    });

  withExamples(services.command('stop <name>'), 'services stop chrome')
    .description("stop what we started, and what matches the service's filter")
    .addOption(jsonOption())
    .action(async (name: string, options: CommonOptions, command: Command) => {
      show(options, await stopService(contextOf(command), name), renderStop);
    });
}
