import { loadSettingsInForce } from '../../config/load.ts';
import { redactorFor } from '../../config/secrets-redactor.ts';
import type { Machine } from '../../core/machine.ts';
import type { ServerIdentity } from '../../core/servers.ts';
import type { ServerEvent } from '../../store/events.ts';
import { EventWriter } from '../../store/writer.ts';

/** Writes an event that the manager saw itself. `source` stands in the log where a relay's id would. Returns any trouble. */
export function logEvent(machine: Machine, who: ServerIdentity, source: string, event: ServerEvent): string[] {
  const problems: string[] = [];
  const redactor = redactorFor(machine);
  const writer = new EventWriter({
    stateDir: machine.stateDir,
    relay: source,
    policy: loadSettingsInForce(machine).settings.history,
    identity: () => who,
    redactor,
    isTraced: () => false,
    warn: (problem) => void problems.push(problem),
  });
  writer.event(redactor.data(event));
  writer.close();
  return problems;
}
