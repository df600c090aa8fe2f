import { type ClientDescriptor, dialectOf } from '../../plugins/descriptor.ts';
import { asReference } from '../../plugins/entries/portable.ts';
import { openDocument } from '../../plugins/formats/index.ts';
import { withValue } from '../../plugins/formats/values.ts';
import { readSecrets } from '../config/secrets.ts';
import { readMarks } from '../config/secrets-redactor.ts';
import type { ServerDefinition } from '../core/definition.ts';
import type { Machine } from '../core/machine.ts';
import { REFERENCE, SECRET_REFERENCE } from '../core/references.ts';
import type { InventoryEntry } from '../core/settings.ts';
import { extractSecrets } from '../inventory/secrets.ts';
import { type EntryEditor, editEntries, type Task } from './engine/editor.ts';
import type { Notice, Verb } from './engine/plan.ts';
import { asServer, type InventoryServer, mapTexts, referencesIn, withSecrets } from './entries/definitions.ts';
import { firstEncoded } from './entries/desired.ts';
import { limitFields } from './entries/stand-alone-limits.ts';

interface Form {
  definition: ServerDefinition;
  note?: string;
}

const asVariable = (name: string): string => name.replace(/\W/g, '_');

function replaceSecrets(definition: ServerDefinition, replacement: (name: string) => string): ServerDefinition {
  return mapTexts(definition, (text) =>
    text.replace(SECRET_REFERENCE, (_whole, name: string) => replacement(asVariable(name))),
  );
}

function withoutSecretDefaults(editor: EntryEditor, definition: ServerDefinition): ServerDefinition {
  return mapTexts(definition, (text) =>
    text.replace(REFERENCE, (whole, kind: string, name: string, fallback = '') => {
      if (!fallback.startsWith('${secret:')) return whole;
      editor.note(`Set ${name} in the client's environment: its default is a secret, and is left out.`);
      return `\${${kind}:${name}}`;
    }),
  );
}

/** Ways to write a server with none of its secrets, best first. */
function formsWithoutSecrets(machine: Machine, editor: EntryEditor, server: InventoryServer): Form[] {
  const { entry } = extractSecrets(
    editor.name,
    mapTexts(server),
    readSecrets(machine.stateDir),
    readMarks(machine.stateDir),
  );
  const definition = withoutSecretDefaults(editor, entry);
  const secrets = [...new Set(referencesIn(definition, 'secret').map(({ name }) => asVariable(name)))];
  if (secrets.length === 0) return [{ definition }];
  const asVariables = replaceSecrets(definition, (secret) => `\${env:${secret}}`);
  // Codex can only pass a variable on under its own name.
  const env = definition.transport === 'stdio' ? Object.entries(definition.env ?? {}) : [];
  const own = env.filter(([, value]) => /^\$\{secret:[^}]+\}$/.test(value)).map(([name]) => name);
  const passedOn = Object.fromEntries(own.map((name) => [name, asReference(name)]));
  const setNote = (names: string[]): string => `Set ${names.join(', ')} in the client's environment.`;
  return [
    { definition: asVariables, note: setNote(secrets) },
    ...(own.length > 0 && asVariables.transport === 'stdio'
      ? [{ definition: { ...asVariables, env: { ...asVariables.env, ...passedOn } }, note: setNote(own) }]
      : []),
    {
      definition: replaceSecrets(definition, (secret) => `<${secret}>`),
      note: `Put a value in place of ${secrets.map((secret) => `<${secret}>`).join(', ')}.`,
    },
  ];
}

function exportServer(machine: Machine, editor: EntryEditor, server: InventoryServer, includeSecrets: boolean): Verb {
  const forms: Form[] = includeSecrets
    ? [{ definition: withSecrets(machine, server) }]
    : formsWithoutSecrets(machine, editor, server);
  const { timeouts } = server;
  const choices = forms.map((form) => ({ ...form, definition: { ...form.definition, timeouts } }));
  const { desired, choice } = firstEncoded(editor, choices);
  if (choice.note) editor.note(choice.note);
  const limits = limitFields(machine, editor, server, editor.name);
  // A second edit of the new entry would cost a parse of the whole document.
  editor.put(limits.reduce<unknown>((entry, [path, names]) => withValue(entry, path, names), desired.value));
  if (server.projects) editor.note(`It is meant only for ${server.projects.join(', ') || 'no project'}.`);
  return 'add';
}

/** Servers as a file of their own in a client's format, which needs no mcp-manager. */
export function exportDocument(
  machine: Machine,
  client: ClientDescriptor,
  servers: ReadonlyMap<string, InventoryEntry>,
  includeSecrets: boolean,
): { text: string; names: string[]; notices: Notice[] } {
  const dialect = dialectOf(client);
  const address = { kind: 'servers', client: client.id, file: '' } as const;
  const tasks = [...servers].flatMap(([name, entry]): Task[] => {
    const server = asServer(entry);
    return server ? [{ name, run: (editor) => exportServer(machine, editor, server, includeSecrets) }] : [];
  });
  const { text, steps, notices } = editEntries({ address, client, dialect }, undefined, () => tasks);
  const empty = openDocument(dialect.format, '');
  const [{ key = [], layout = 'map' } = {}] = dialect.sections;
  empty.set(key, layout === 'map' ? {} : []);
  return {
    text: text ?? empty.text,
    names: steps.map(({ name }) => name),
    notices: notices.map((item) => ({ ...item, file: null })),
  };
}
