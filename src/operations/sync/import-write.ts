import type { Settings } from '../../core/settings.ts';
import { putSecret } from '../../inventory/secret-store.ts';
import { referencedSecrets, storeSecrets } from '../../inventory/secrets.ts';
import type { Context } from '../../servers/context.ts';
import { namesOf } from '../../servers/select.ts';
import { isProblem, type Plan, withNotices } from '../../sync/engine/plan.ts';
import type { ImportCandidate } from '../../sync/import/candidates.ts';
import { importJob, withSecretsMoved } from '../../sync/import/import.ts';
import { withOwnLock } from '../../system/locks.ts';
import { addServices } from './import-services.ts';
import { asOneChange } from './one-change.ts';
import { replacedAmong, replacementFiles, saveSecrets } from './replace-secret.ts';
import type { Prepared } from './request.ts';

/** What the user has agreed to take in. */
export interface AgreedImport {
  candidates: readonly ImportCandidate[];
  fromClients: boolean;
  services: Settings['services'];
  /** For the secrets that the candidates refer to and that have no value. */
  values: Readonly<Record<string, string>>;
  /** New secrets go to the keychain. */
  keychain: boolean;
}

async function carryOut(context: Context, { write, execute }: Prepared, agreed: AgreedImport): Promise<Plan> {
  const { stateDir } = context;
  const { candidates, secrets } = withSecretsMoved(agreed.candidates, stateDir, agreed.fromClients);
  const only = (names: readonly string[]): Record<string, string> =>
    Object.fromEntries(Object.entries(secrets).filter(([name]) => names.includes(name)));
  const replaced = replacedAmong(stateDir, secrets);
  const ofKeys = candidates.flatMap(({ name, entry }) =>
    replacementFiles(stateDir, name, only(referencedSecrets(entry))),
  );
  // First, so that no reference is ever without its value.
  const added = write
    ? { ...agreed.values, ...only(Object.keys(secrets).filter((name) => !replaced.includes(name))) }
    : {};
  if (!agreed.keychain) await storeSecrets(stateDir, added);
  else for (const [name, value] of Object.entries(added)) await putSecret(context, name, value, true);
  const ofServices = await addServices(context, agreed.services, write);
  const mayGoOn = candidates.length > 0 && !ofServices.notices.some(isProblem);
  const own = await execute('import', (ledger) => (mayGoOn ? [importJob(context, candidates, ledger)] : []));
  // Last, as the old values cannot be brought back.
  const ofClients = await saveSecrets(context, write && own.ok ? only(replaced) : {});
  const files = [...ofServices.files, ...own.files, ...(own.ok ? ofKeys : []), ...ofClients.files];
  return withNotices({ ...own, files }, [...ofServices.notices, ...ofClients.notices]);
}

/** Previews an import or, with `write`, makes it as one change. */
export function writeImport(context: Context, prepared: Prepared, agreed: AgreedImport): Promise<Plan> {
  const work = (): Promise<Plan> => carryOut(context, prepared, agreed);
  if (!prepared.write) return work();
  const label = { action: 'import', summary: namesOf(agreed.candidates).join(', ') } as const;
  const hasServices = Object.keys(agreed.services).length > 0;
  return withOwnLock(context.stateDir, hasServices ? () => asOneChange(context, label, work) : work);
}
