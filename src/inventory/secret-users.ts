import { readConfigState } from '../config/state.ts';
import type { InventoryEntry } from '../core/settings.ts';
import { referencedSecrets } from './secrets.ts';
import { readTrash, trashedEntry } from './trash.ts';

/** All that refers to one secret. */
export interface SecretUsers {
  servers: Map<string, InventoryEntry>;
  services: string[];
  httpClients: string[];
  /** Removed entries, which may come back. */
  trashed: unknown[];
}

export function usersOfSecret(stateDir: string, name: string): SecretUsers {
  const { servers, services, httpClients } = readConfigState(stateDir).config;
  const uses = (data: unknown): boolean => referencedSecrets(data).includes(name);
  const using = <T>(section: Record<string, T> = {}): [string, T][] =>
    Object.entries(section).filter(([, entry]) => uses(entry));
  return {
    servers: new Map(using(servers)),
    services: using(services).map(([service]) => service),
    httpClients: using(httpClients).map(([client]) => client),
    trashed: readTrash(stateDir).map(trashedEntry).filter(uses),
  };
}
