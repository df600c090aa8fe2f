import { readKeychainIndex } from '../../config/keychain.ts';
import { readSecrets } from '../../config/secrets.ts';
import { mapValues } from '../../core/json.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { putSecret } from '../../inventory/secret-store.ts';
import { storeSecrets } from '../../inventory/secrets.ts';
import type { Context } from '../../servers/context.ts';
import { isProblem, type Notice, type Plan } from '../../sync/engine/plan.ts';
import { importJob } from '../../sync/import/import.ts';
import { withOwnLock } from '../../system/locks.ts';
import { apply } from '../sync/apply.ts';
import { asOneChange } from '../sync/one-change.ts';
import { prepare, type WrapRequest } from '../sync/request.ts';

export interface NewServer extends Pick<WrapRequest, 'synced'> {
  name: string;
  entry: InventoryEntry;
  secrets: Record<string, string>;
}

async function planFiles(context: Context, { name, entry, synced }: NewServer, write: boolean): Promise<Plan> {
  const candidate = { name, entry, approved: true, claims: [], notes: [] };
  const own = await prepare(context, { write }).execute('add', (ledger) => [importJob(context, [candidate], ledger)]);
  if (own.files.length === 0) return { ...own, ok: false };
  const request = { names: [name], clients: entry.clients, synced, write, pending: { [name]: entry } };
  const theirs = await apply(context, request);
  return {
    ...theirs,
    action: 'add',
    files: [...own.files, ...theirs.files],
    notices: [...own.notices, ...theirs.notices],
  };
}

const isWrittenFor = ({ files }: Plan, client: string | null): boolean => files.some((file) => file.client === client);

/** A client that the user chose must get it. Of all installed clients, one that cannot is only reported. */
export async function previewInstall(context: Context, server: NewServer): Promise<Plan> {
  const plan = await planFiles(context, server, false);
  const isLeftOut = ({ client, kind }: Notice): boolean => kind === 'skipped' && !isWrittenFor(plan, client);
  const isMet = server.entry.clients === undefined || (plan.ok && !plan.notices.some(isLeftOut));
  return { ...plan, ok: isWrittenFor(plan, null) && isMet };
}

/** Writes the secrets, the inventory and the clients as one change, or, where the preview cannot be kept to, nothing. */
export function writeInstall(context: Context, server: NewServer, preview: Plan): Promise<Plan> {
  const { stateDir } = context;
  const isForeseen = ({ message }: Notice): boolean => preview.notices.some((notice) => notice.message === message);
  return withOwnLock(stateDir, () =>
    asOneChange(context, { action: 'add', summary: `install ${server.name}` }, async ({ takeBack }) => {
      const stored = readSecrets(stateDir);
      const added = Object.fromEntries(Object.entries(server.secrets).filter(([name]) => !Object.hasOwn(stored, name)));
      let isKept = false;
      try {
        // First, so that no reference is ever without its value.
        await storeSecrets(stateDir, added);
        const plan = await planFiles(context, server, true);
        if (!isWrittenFor(plan, null) || !plan.notices.filter(isProblem).every(isForeseen))
          return { ...plan, ok: false, written: false, files: [] };
        // An old value that nothing uses gives way last, as it could not be brought back.
        const { accounts } = readKeychainIndex(stateDir);
        for (const [name, value] of Object.entries(server.secrets))
          if (!Object.hasOwn(added, name)) await putSecret(context, name, value, Object.hasOwn(accounts, name));
        isKept = true;
        return { ...plan, ok: true };
      } finally {
        if (!isKept) {
          await takeBack();
          await storeSecrets(
            stateDir,
            mapValues(added, () => undefined),
          );
        }
      }
    }),
  );
}
