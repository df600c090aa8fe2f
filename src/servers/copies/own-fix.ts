import { termsOf } from '../../../plugins/client-terms.ts';
import type { Diagnosis } from '../../core/diagnosis.ts';
import { forClient, inInventory } from '../../diagnosis/client-advice.ts';
import { blamingRelay } from '../../diagnosis/privacy/advice.ts';
import type { KnownServer } from '../load.ts';

/** The diagnosis, with a fix that can be followed where this server is defined. */
export function inOwnTerms(diagnosis: Diagnosis, { configured, entry, descriptor }: KnownServer): Diagnosis {
  const terms = descriptor && termsOf(descriptor);
  const isOfInventory = configured ? configured.wrapper?.kind === 'inventory' : entry?.command !== undefined;
  return forClient(diagnosis, isOfInventory ? inInventory(terms) : terms);
}

/** Likewise for the client's own copy, whose fix is release where it is the relay that costs it a privacy grant. */
export function withOwnFix(diagnosis: Diagnosis, server: KnownServer): Diagnosis {
  const { name, configured, descriptor } = server;
  const own = inOwnTerms(diagnosis, server);
  const wrapper = configured?.wrapper;
  if (!wrapper || !descriptor?.disclaimsServers) return own;
  return blamingRelay(own, { name, client: descriptor.id, isOfInventory: wrapper.kind === 'inventory' });
}
