import { toDefinition } from '../../plugins/entries/portable.ts';
import { differingFields, fieldsOf } from '../clients/compare.ts';
import { readSecrets } from '../config/secrets.ts';
import { attempt } from '../core/attempt.ts';
import type { DefinitionFields } from '../core/definition.ts';
import { groupBy } from '../core/group-by.ts';
import type { Machine } from '../core/machine.ts';
import { withSecretsFilled } from '../inventory/secrets.ts';
import { readsAsRelativePath } from '../share/paths.ts';
import type { KnownServer } from './load.ts';

/** Which of the different servers of one name an entry is. */
export interface Variant {
  /** From 0. Entries of one name that start the same thing have the same number, whatever their clients. */
  variant: number;
  /** The fields in which the servers of this name differ, without their values. Empty where there is only one. */
  differsIn: string[];
}

/** Stored secrets are filled in, so that a reference equals the literal that it was imported from. */
export function comparable(definition: DefinitionFields, secrets: Record<string, string>): DefinitionFields {
  const { args = [], env = {}, headers = {}, url } = definition;
  return { ...definition, ...withSecretsFilled({ args, env, headers, url }, secrets) };
}

function definitionOf(
  { configured, definition, project, relays: [relay] }: KnownServer,
  userHome: string,
): DefinitionFields {
  if (configured) return configured.definition ?? toDefinition(configured, { userHome, project }).definition;
  if (definition || !relay) return definition ?? {};
  const { transport, command, args, url } = relay;
  return url === null ? { command: command ?? undefined, args } : { transport, url };
}

/** The same words start another program in each project where they name a file of that project. */
function withProject(definition: DefinitionFields, project: string | null): Map<string, string | undefined> {
  const { command = '', args = [], cwd = '' } = definition;
  const isOwnFile = (word: string): boolean =>
    readsAsRelativePath(word) || /^[\w-][\w./\\-]*\.(?:[cm]?[jt]s|py|sh)$/.test(word);
  return fieldsOf(definition).set(
    'project',
    (project !== null && [command, ...args, cwd].some(isOwnFile) && project) || undefined,
  );
}

/** Tells apart the servers that share a name. */
export function variantsOf(
  { stateDir, userHome }: Machine,
  servers: readonly KnownServer[],
): (server: KnownServer) => Variant {
  const secrets = attempt(() => readSecrets(stateDir)) ?? {};
  const byName = groupBy(servers, ({ name }) => name);
  const fields = (server: KnownServer): Map<string, string | undefined> =>
    withProject(comparable(definitionOf(server, userHome), secrets), server.project);
  const compared = new Map<string, { differsIn: string[]; keys: string[] }>();
  const keyOf = (values: Map<string, string | undefined>, differsIn: string[]): string =>
    JSON.stringify(differsIn.map((field) => values.get(field)));
  for (const [name, namesakes] of byName) {
    const all = namesakes.length > 1 ? namesakes.map(fields) : [];
    const differsIn = differingFields(all);
    if (differsIn.length > 0)
      compared.set(name, { differsIn, keys: [...new Set(all.map((one) => keyOf(one, differsIn)))] });
  }
  return (server) => {
    const { differsIn = [], keys } = compared.get(server.name) ?? {};
    return { variant: keys?.indexOf(keyOf(fields(server), differsIn)) ?? 0, differsIn };
  };
}
