import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import type { ClientEntry } from '../../core/client-entries.ts';
import type { Machine } from '../../core/machine.ts';
import { isKindWithGrants, PROTECTED_PATH } from '../../diagnosis/privacy/needs.ts';
import { startsUs } from './change.ts';

/** Why a relay in front of this entry may cost it privacy grants that it has now. It quotes no value, which may be secret. */
export function grantsAtRisk(
  { platform, userHome }: Machine,
  client: ClientDescriptor,
  entry: ClientEntry,
): string | undefined {
  if (platform !== 'darwin' || !client.disclaimsServers || entry.command === null || startsUs(entry)) return undefined;
  const argv = [entry.command, ...entry.args].map((word) => word.replaceAll(userHome, '~'));
  // A search path lists many folders that the server never opens.
  const values = Object.entries(entry.env).flatMap(([name, value]) =>
    name === 'PATH' ? [] : value.replaceAll(userHome, '~'),
  );
  const usesProtected =
    argv.some((word) => /^~\/?$/.test(word)) || [...argv, ...values].some((word) => PROTECTED_PATH.test(word));
  const isKnownKind = isKindWithGrants([entry.name, ...argv]);
  if (!usesProtected && !isKnownKind) return undefined;
  const need = isKnownKind
    ? 'It looks like a server that needs privacy grants'
    : 'It uses a folder that needs a privacy grant';
  return `${need}. Under ${client.name}, macOS would ask for the relay's grants and no longer for the server's.`;
}
