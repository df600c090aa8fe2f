import { inventoryFields } from '../../../plugins/entries/portable.ts';
import type { ClientEntry } from '../../core/client-entries.ts';
import type { ServerDefinition, StdioDefinition } from '../../core/definition.ts';
import type { Machine } from '../../core/machine.ts';
import type { EntryEditor } from '../engine/editor.ts';
import {
  definitionIn,
  type InventoryServer,
  referencesIn,
  secretsNeeded,
  withSecrets,
  withValues,
} from './definitions.ts';
import { type DesiredEntry, firstEncoded } from './desired.ts';
import { inFolder } from './folder-shim.ts';

/** A way to write a server without us, and what it costs. */
interface Form {
  definition: ServerDefinition;
  /** The secrets and variables whose values it holds. */
  copies: string[];
}

/** For a client whose entries have no working directory. */
function changingFolder({ cwd, command, args = [], ...rest }: StdioDefinition): StdioDefinition {
  const [shell = '', ...words] = inFolder('linux', cwd ?? '.', [command, ...args]);
  return { ...rest, command: shell, args: words };
}

/** From the form that copies least. Values are looked up only when a form is reached. */
function* formsOf(machine: Machine, server: InventoryServer): Generator<Form> {
  const secrets = secretsNeeded(machine, server);
  const variables = referencesIn(server, 'env').map(({ name }) => name);
  const withFolder = ({ definition, copies }: Form): Form[] => {
    const hasFolder = definition.transport === 'stdio' && definition.cwd !== undefined && machine.platform !== 'win32';
    return [{ definition, copies }, ...(hasFolder ? [{ definition: changingFolder(definition), copies }] : [])];
  };
  yield* withFolder({ definition: withSecrets(machine, server), copies: secrets });
  // More clients can pass a variable on under its own name than can expand it.
  const onlyPassedOn = (name: string): boolean =>
    server.env?.[name] === `\${env:${name}}` && variables.filter((other) => other === name).length === 1;
  for (const chosen of [variables.filter((name) => !onlyPassedOn(name)), variables]) {
    if (chosen.length === 0) continue;
    const definition = withValues(machine, server, (kind, name) => kind === 'secret' || chosen.includes(name));
    yield* withFolder({ definition, copies: [...secrets, ...new Set(chosen)] });
  }
}

/** What the relay would have started: the inventory's server, with whatever the entry adds to its surroundings. */
function asLaunched(machine: Machine, entry: ClientEntry, server: InventoryServer): InventoryServer {
  if (server.transport !== 'stdio') return server;
  const { env = {}, cwd } = inventoryFields(definitionIn(machine, entry));
  const added = Object.entries(env).filter(
    ([name, value]) => ![`\${env:${name}}`, `\${env:${name}:-}`].includes(value),
  );
  return { ...server, cwd: server.cwd ?? cwd, env: { ...Object.fromEntries(added), ...server.env } };
}

/** An applied entry as its client can run it alone. Throws where the client has no way to. */
export function standingAlone(
  machine: Machine,
  editor: EntryEditor,
  entry: ClientEntry,
  server: InventoryServer,
): { desired: DesiredEntry; copies: string[] } {
  const { desired, choice } = firstEncoded(editor, formsOf(machine, asLaunched(machine, entry, server)));
  if (server.needsService) editor.note(`Nothing starts its service "${server.needsService}" any more.`);
  return { desired, copies: choice.copies };
}
