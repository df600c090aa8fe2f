// The lists of tools that some clients keep in an entry.
import { isToolShown } from '../../catalog/tool-lists.ts';
import { Declined, type EntryEditor } from '../engine/editor.ts';
import { changeList, entryIn } from '../entries/fields.ts';

export function hideInEntry(editor: EntryEditor, names: readonly string[]): void {
  const { client, dialect } = editor.target;
  const { allowTools, denyTools } = dialect.entry;
  const { tools, location } = entryIn(editor);
  const shown = names.filter((name) => name.includes('*') || isToolShown(name, [tools]));
  if (shown.length === 0) return;
  const refuse = (what: string): never => {
    const way = { kind: 'adopt', name: editor.name, client: client.id } as const;
    throw new Declined('refused', `${client.name} ${what}. A relay can hide any tool.`, way);
  };
  if (!denyTools && !tools.allow) refuse('has no list of hidden tools in its entries');
  if (shown.some((name) => name.includes('*'))) refuse('takes no `*` in a list of tools');
  if (denyTools) changeList(editor, [...location.entry, denyTools], shown, []);
  else if (tools.allow?.every((name) => shown.includes(name))) refuse('would read an empty list as every tool');
  else if (allowTools) changeList(editor, [...location.entry, allowTools], [], shown);
}

export function showInEntry(editor: EntryEditor, names: readonly string[]): void {
  const { allowTools, denyTools } = editor.target.dialect.entry;
  const { tools, location } = entryIn(editor);
  if (denyTools) changeList(editor, [...location.entry, denyTools], [], names);
  const plain = names.filter((name) => !name.includes('*'));
  if (allowTools && tools.allow) changeList(editor, [...location.entry, allowTools], plain, []);
}
