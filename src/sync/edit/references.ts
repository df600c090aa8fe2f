import { asReference } from '../../../plugins/entries/portable.ts';
import { WHOLE_VARIABLE } from '../../../plugins/entries/write.ts';
import { serializeVariable } from '../../../plugins/variables.ts';
import type { VariableField } from '../../core/client-entries.ts';
import { mapValues } from '../../core/json.ts';
import { REFERENCE } from '../../core/references.ts';
import { Declined, type EntryEditor } from '../engine/editor.ts';
import type { EntryPatch } from './launch.ts';

/** A patch with each `${env:X}` as this client spells it. Other text stays as it was typed. */
export function inClientSyntax(editor: EntryEditor, patch: EntryPatch): EntryPatch {
  const { client, dialect } = editor.target;
  const { forward, bearerVariable, headerVariables } = dialect.entry;
  const spelled = (text: string, field: VariableField): string =>
    text.replace(REFERENCE, (whole, kind: string, name: string, fallback: string | undefined) => {
      const theirs = kind === 'env' ? serializeVariable({ name, fallback }, dialect.variables, field) : undefined;
      if (theirs !== undefined) return theirs;
      const way = kind === 'env' ? 'Give the value itself.' : "Only the inventory's servers can. Import it and apply.";
      throw new Declined('refused', `${client.name} cannot fill in ${whole.replace(/:-.*/s, '}')} there. ${way}`);
    });
  // Some clients have fields of their own for a value that is one whole variable.
  const hasField = (header: string, value: string): boolean => {
    const [whole, scheme] = WHOLE_VARIABLE.exec(value) ?? [];
    const field = scheme ? /^authorization$/i.test(header) && bearerVariable : headerVariables;
    return Boolean(whole && field) && !editor.entry()?.wrapper;
  };
  const { command, args, cwd, url, env, headers } = patch;
  return {
    ...patch,
    command: command && spelled(command, 'command'),
    args: args?.map((arg) => spelled(arg, 'args')),
    cwd: cwd && spelled(cwd, 'cwd'),
    url: url && spelled(url, 'url'),
    env:
      env &&
      mapValues(env, (value, name) =>
        !value || (forward && value === asReference(name)) ? value : spelled(value, 'env'),
      ),
    headers:
      headers &&
      mapValues(headers, (value, name) => (!value || hasField(name, value) ? value : spelled(value, 'headers'))),
  };
}
