import { termsOf } from '../../../plugins/client-terms.ts';
import { loadClients } from '../../clients/descriptors.ts';
import { redactorFor } from '../../config/secrets-redactor.ts';
import type { ClientTerms, Diagnosis, Failure } from '../../core/diagnosis.ts';
import { unknownName } from '../../core/unknown-name.ts';
import { classify } from '../../diagnosis/classify.ts';
import { forClient } from '../../diagnosis/client-advice.ts';
import type { Context } from '../../servers/context.ts';
import { idsOf } from '../../servers/select.ts';

function termsById(context: Context, clientId: string): ClientTerms {
  const { clients } = loadClients(context);
  const client = clients.find(({ id }) => id === clientId);
  if (!client) throw unknownName('client', clientId, idsOf(clients));
  return termsOf(client);
}

/** Classifies a log from its text alone. It runs nothing, and takes nothing from this machine but secrets to hide. */
export function diagnoseLog(context: Context, failure: Failure & { stderr: string }, clientId?: string): Diagnosis {
  const terms = clientId === undefined ? undefined : termsById(context, clientId);
  const redactor = redactorFor(context, [{ args: failure.args }]);
  // Redacted first, since a secret that has been cut short can no longer be recognised.
  return redactor.data(forClient(classify({ ...failure, stderr: redactor.text(failure.stderr) }), terms));
}
