import { isDeepStrictEqual } from 'node:util';
import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import { isInstalled } from '../../clients/files.ts';
import type { Machine } from '../../core/machine.ts';
import type { InventoryEntry, Settings } from '../../core/settings.ts';
import { checkServerName, validEntry } from '../../inventory/entries.ts';
import { includes, type Selection } from '../engine/selection.ts';
import { asServer } from '../entries/definitions.ts';
import type { ImportCandidate } from '../import/candidates.ts';
import { type PortableDocument, servicesFor } from './document.ts';

interface Destination {
  /** Those that this machine has already. */
  services: Settings['services'];
  clients: readonly ClientDescriptor[];
  selection: Selection;
}

function notesOn(machine: Machine, entry: InventoryEntry, document: PortableDocument, here: Destination): string[] {
  const differing = Object.entries(servicesFor([entry], { ...document.services, ...here.services })).filter(
    ([name, service]) => Object.hasOwn(document.services, name) && !isDeepStrictEqual(document.services[name], service),
  );
  const isHere = (id: string): boolean =>
    here.clients.some((one) => one.id === id && (one.api || isInstalled(machine, one)));
  const absent = entry.clients?.filter((id) => !isHere(id)) ?? [];
  return [
    ...differing.map(([name]) => `It uses this machine's service "${name}", which differs from the document's.`),
    ...(absent.length > 0 ? [`It is meant for ${absent.join(', ')}, not installed here.`] : []),
  ];
}

/** The chosen servers of a document in our own format. All of it is code that the user has yet to agree to. */
export function portableCandidates(machine: Machine, document: PortableDocument, here: Destination): ImportCandidate[] {
  const { names, clients } = here.selection;
  const chosen = Object.entries(document.servers).filter(([name]) => includes(names, name));
  return chosen.map(([name, given]) => {
    checkServerName(name);
    validEntry(name, { ...given }, true);
    const entry = clients.length > 0 && asServer(given) ? { ...given, clients: [...clients] } : given;
    return { name, entry, approved: false, claims: [], notes: notesOn(machine, entry, document, here) };
  });
}
