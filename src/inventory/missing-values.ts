import { SecretFinder } from '../core/redaction/entries.ts';
import type { InventoryEntry } from '../core/settings.ts';
import type { Advised } from '../core/ways.ts';
import { secretNameOf, secretReference } from './secrets.ts';
import { fillTemplate, type ServerTemplate, type TemplateInput } from './template.ts';

export interface UnfinishedEntry {
  entry: InventoryEntry;
  /** The placeholders that it still holds. */
  toEdit: string[];
}

/** A sample that would be taken for a secret gives way to one that cannot be. */
function standIn({ name, example }: TemplateInput): string {
  return example !== undefined && new SecretFinder().inVariable(name, example).length === 0 ? example : `<${name}>`;
}

/**
 * A template as an entry, where nobody is asked for its values. A key names a secret, which is missing until it is set.
 * Any other value keeps a placeholder.
 */
export function withValuesMissing(server: string, template: ServerTemplate): UnfinishedEntry {
  const values = new Map<string, string>();
  const toEdit: string[] = [];
  for (const input of template.inputs) {
    if (input.default !== undefined) values.set(input.name, input.default);
    else if (!input.required) continue;
    else if (input.secret) values.set(input.name, secretReference(secretNameOf(server, input.name)));
    else {
      values.set(input.name, standIn(input));
      toEdit.push(standIn(input));
    }
  }
  return { entry: fillTemplate(template, values), toEdit };
}

export const placeholderNote = (name: string, placeholders: readonly string[]): Advised => ({
  message: `It still has a placeholder: ${placeholders.join(', ')}.`,
  ways: [{ kind: 'edit', name }],
});
