import type { Diagnosis } from '../../core/diagnosis.ts';
import { blamingRelay } from '../../diagnosis/privacy/advice.ts';
import type { KnownServer } from '../load.ts';

/** The diagnosis, with release as its fix where it is the relay that costs the server a privacy grant. */
export function withReleaseFix(diagnosis: Diagnosis, { name, configured, descriptor }: KnownServer): Diagnosis {
  const wrapper = configured?.wrapper;
  if (!wrapper || !descriptor?.disclaimsServers) return diagnosis;
  return blamingRelay(diagnosis, { name, client: descriptor.id, isOfInventory: wrapper.kind === 'inventory' });
}
