// A cookie would go to every port, and whichever program serves this one next can read our storage. So all that a
// browser keeps is a key of its own, which no script can export and which a manager can revoke.
import { Store } from '../base/store.ts';

export interface BrowserKey {
  id: string;
  key: CryptoKey;
}

const [TABLE, ROW] = ['keys', 'own'];

/** Null while this browser is locked. */
export const browserKey = new Store<BrowserKey | null>(null);

const otherTabs = new BroadcastChannel(TABLE);

/** Runs `change` on the stored key in one transaction, and resolves to what is stored afterwards. */
function update(change: (stored: BrowserKey | null) => BrowserKey | null): Promise<BrowserKey | null> {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open('mcp-manager', 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore(TABLE);
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const database = opening.result;
      if (!database.objectStoreNames.contains(TABLE)) return reject(new Error('Another program made the database.'));
      const transaction = database.transaction(TABLE, 'readwrite');
      const table = transaction.objectStore(TABLE);
      transaction.onabort = () => reject(transaction.error);
      const reading = table.get(ROW);
      reading.onsuccess = () => {
        const stored = reading.result?.key instanceof CryptoKey ? reading.result : null;
        const next = change(stored);
        if (next !== stored) table.put(next, ROW);
        transaction.oncomplete = () => resolve(next);
      };
      database.close();
    };
  });
}

async function apply(change: Parameters<typeof update>[0]): Promise<void> {
  // A browser that keeps no data for sites is unlocked for this tab alone.
  const next = await update(change).catch(() => change(browserKey.value));
  if (next?.id !== browserKey.value?.id) browserKey.set(next);
}

export const loadKey = (): Promise<void> => apply((stored) => stored);
otherTabs.onmessage = loadKey;

export async function keepKey(key: BrowserKey): Promise<void> {
  await apply(() => key);
  otherTabs.postMessage(null);
}

/** Spares a newer key that another tab has stored meanwhile. */
export async function dropKey({ id }: BrowserKey): Promise<void> {
  await apply((stored) => (stored?.id === id ? null : stored));
  otherTabs.postMessage(null);
}
