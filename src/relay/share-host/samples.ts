import { Redactor } from '../../core/redaction/redactor.ts';
import type { HostTerms } from '../../share/link.ts';
import type { Sample } from '../../store/events.ts';
import { EventWriter } from '../../store/writer.ts';
import { measureTrees } from '../../system/processes/usage.ts';
import { Sampler } from '../host/sampler.ts';
import type { Host } from './host.ts';

const WRITE_WAIT_MS = 20;

/** Samples a shared server once for all its relays, which may be parked. Each relay's chart gets the same figures. */
export function samplerFor(host: Host, { stateDir, history: policy }: HostTerms): () => Sampler | undefined {
  // A sample holds no text.
  const common = { stateDir, policy, redactor: new Redactor(), isTraced: () => false, warn: () => {} };
  const sample = (figures: Sample): void => {
    for (const { relay, who } of [...host.seats].flatMap(({ joined }) => joined ?? [])) {
      const writer = new EventWriter({ ...common, relay, identity: () => who });
      writer.sample(figures);
      writer.close(WRITE_WAIT_MS);
    }
  };
  let sampler: Sampler | undefined;
  return () => {
    const { server } = host;
    const context = { writer: { sample }, workload: () => ({ measureTrees }) };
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
