import { loadClients } from '../../clients/descriptors.ts';
import { enabledHttpClients } from '../../clients/http-clients.ts';
import { UserError } from '../../core/errors.ts';
import type { Machine } from '../../core/machine.ts';
import { apiTarget } from './api-target.ts';
import { instructionsTarget, inventoryTarget, type SyncTarget, serversTarget, type TargetAddress } from './target.ts';

/** The target that the ledger remembers. */
export function targetAt(machine: Machine, { kind, client: id, file, rule }: TargetAddress): SyncTarget {
  if (kind === 'inventory') return inventoryTarget(machine);
  if (kind === 'api') {
    const api = enabledHttpClients(machine).find(({ url }) => url === file);
    if (!api) throw new UserError(`mcp-manager wrote to ${id} at ${file}. Put it back under \`httpClients\` first.`);
    return apiTarget(machine, api);
  }
  const client = loadClients(machine).clients.find((candidate) => candidate.id === id);
  if (!client) throw new UserError(`mcp-manager wrote to ${file}, but the descriptor of ${id} is gone. Put it back.`);
  if (kind === 'instructions') return instructionsTarget(machine, client, file);
  const fileRule = client.files.find(({ path }) => JSON.stringify(path) === rule);
  return serversTarget(machine, { client, path: file, rule: fileRule });
}
