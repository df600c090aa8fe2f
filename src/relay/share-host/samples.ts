import { redactorFor } from '../../config/secrets-redactor.ts';
import type { HostTerms } from '../../share/link.ts';
import type { Sample } from '../../store/events.ts';
import { EventWriter } from '../../store/writer.ts';
import { measureTrees } from '../../system/processes/usage.ts';
import { Sampler } from '../host/sampler.ts';
import type { Host } from './host.ts';

const WRITE_WAIT_MS = 20;

/** Writes to the event log in the name of each relay, which may be parked. Any text must be redacted already. */
export function logForRelays(
  host: Host,
  { stateDir, history: policy }: HostTerms,
  write: (writer: EventWriter) => void,
): void {
  const redactor = redactorFor({ stateDir, env: process.env });
  const common = { stateDir, policy, redactor, isTraced: () => false, warn: () => {} };
  for (const { relay, who } of [...host.seats].flatMap(({ joined }) => joined ?? [])) {
    const writer = new EventWriter({ ...common, relay, identity: () => who });
    write(writer);
    writer.close(WRITE_WAIT_MS);
  }
}

/** Samples a shared server once for all its relays. Each relay's chart gets the same figures. */
export function samplerFor(host: Host, terms: HostTerms): () => Sampler | undefined {
  const sample = (figures: Sample): void => logForRelays(host, terms, (writer) => writer.sample(figures));
  const context = { writer: { sample }, workload: () => ({ measureTrees }) };
  let sampler: Sampler | undefined;
  return () => {
    const { server } = host;
    sampler ??=
      server &&
      new Sampler(
        context,
        () => server,
        () => server.latencyMs,
      );
    return sampler;
  };
}
