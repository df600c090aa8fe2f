import { redactorFor } from '../../config/secrets-redactor.ts';
import type { Connect } from '../../protocol/upstream.ts';
import type { HostTerms } from '../../share/link.ts';
import { ReleaseKeeper } from '../../transports/versions/keeper.ts';
import type { Host } from './host.ts';
import { logForRelays } from './samples.ts';

/** A host ends with its server, so what it has learnt of a failing release goes by way of its relays to the next host. */
export function connectShared(host: Host, terms: HostTerms): Connect {
  const { name, launch, stateDir } = terms;
  const redactor = redactorFor({ stateDir, env: launch.env }, [launch]);
  const report = (message: string): void =>
    logForRelays(host, terms, (writer) => writer.event({ type: 'notice', message }));
  const keeper = new ReleaseKeeper({ name, stateDir, redactor, report }, terms.doubts);
  return (listener) =>
    keeper.connect(launch)({
      ...listener,
      ended: (symptom, unprocessed) => listener.ended({ ...symptom, doubts: keeper.doubts }, unprocessed),
    });
}
