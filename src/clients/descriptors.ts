import { basename, join } from 'node:path';
import { builtinClients } from '../../plugins/builtin.ts';
import { type ClientDescriptor, descriptorSchema } from '../../plugins/descriptor.ts';
import type { FileProblem } from '../core/client-entries.ts';
import { messageOf, UserError } from '../core/errors.ts';
import type { Machine } from '../core/machine.ts';
import { existingPaths } from '../system/glob.ts';
import { readJsonObject } from '../system/json-file.ts';

function readDescriptor(file: string): ClientDescriptor {
  const parsed = descriptorSchema.safeParse({ id: basename(file, '.json'), ...readJsonObject(file) });
  if (!parsed.success) {
    const issues = parsed.error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': '));
    throw new UserError(`Not a client descriptor. ${issues.join('; ')}.`);
  }
  if (parsed.data.files.length === 0 && !parsed.data.api) throw new UserError('The descriptor names no `files`.');
  return parsed.data;
}

/** The built-in clients and the user's own. A descriptor of the user's replaces a built-in one of the same id. */
export function loadClients({ stateDir }: Pick<Machine, 'stateDir'>): {
  clients: ClientDescriptor[];
  problems: FileProblem[];
} {
  const clients = new Map(builtinClients().map((client) => [client.id, client]));
  const problems: FileProblem[] = [];
  for (const file of existingPaths(join(stateDir, 'plugins', '*.json'))) {
    try {
      const client = readDescriptor(file);
      clients.set(client.id, client);
    } catch (error) {
      problems.push({ file, message: messageOf(error) });
    }
  }
  return { clients: [...clients.values()], problems };
}
