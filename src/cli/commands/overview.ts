import { ownCommand } from '../../config/own-command.ts';
import { type Status, status } from '../../operations/supervision/status.ts';
import type { CliCommand } from '../command.ts';
import { colors } from '../output.ts';
import { coloredStatus } from './status.ts';

function nextStep({ servers, problems }: Status): [argv: string[], purpose: string] {
  const broken = servers.find(({ error }) => error !== null);
  const changed = servers.find(({ toolsChanged }) => toolsChanged !== null);
  const adoptable = servers.some(
    ({ supervised, enabled, transport, scope }) =>
      !supervised && enabled && transport === 'stdio' && (scope === 'user' || scope === 'local'),
  );
  if (broken) return [['diagnose', broken.name], 'says why it is failing'];
  if (problems.length > 0) return [['doctor'], 'checks every server and file'];
  if (changed) return [['pin', changed.name, '--show'], 'shows how its tools have changed'];
  if (adoptable) return [['setup'], 'puts your servers under supervision, after showing you the diff'];
  if (servers.length === 0) return [['add', '--help'], 'shows how to declare a server once for all your clients'];
  return [['dashboard'], 'shows all this live'];
}

/** The status, and the most useful thing to do about it. A person gets this for no command at all. */
export function define(command: CliCommand): void {
  command.action(async () =>
    command.show(await status(command.context()), (shown) => {
      const [argv, purpose] = nextStep(shown);
      return `${coloredStatus(shown)}\n\nNext: ${colors.bold(ownCommand(...argv))} ${purpose}. --help lists all commands.`;
    }),
  );
}
