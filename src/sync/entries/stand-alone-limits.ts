import { CannotExpress, encodeServer } from '../../../plugins/entries/write.ts';
import { readRecords } from '../../catalog/records.ts';
import { plainLists, toolListsIn } from '../../catalog/tool-lists.ts';
import { withOptIn } from '../../config/opt-in.ts';
import { hasFolderLimits } from '../../config/projects.ts';
import type { ServerDefinition } from '../../core/definition.ts';
import { type JsonPath, valueAt } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import type { InventoryEntry, ToolLists } from '../../core/settings.ts';
import type { EntryEditor } from '../engine/editor.ts';
import { folderOfEntry } from './fields.ts';
import { toolPaths } from './launch-fields.ts';

function rememberedTools({ stateDir }: Machine, name: string): string[] {
  const tools = readRecords(stateDir, name).records.flatMap(({ record }) => [...record.pinned, ...record.latest.tools]);
  return [...new Set(tools.map(({ definition }) => definition.name))];
}

/** An entry with these lists in the client's fields, or undefined where it has no field for one of them. */
function withToolLists({ target: { client, dialect } }: EntryEditor, tools: ToolLists): unknown {
  const launch: ServerDefinition = client.transports.includes('stdio')
    ? { transport: 'stdio', command: 'server' }
    : { transport: 'http', url: 'http://localhost/' };
  try {
    return encodeServer(client, 'server', { ...launch, tools }, { dialect });
  } catch (error) {
    if (error instanceof CannotExpress) return undefined;
    throw error;
  }
}

/** Each list of tools with its path in the entry. */
type ToolFields = [path: JsonPath, names: string[]][];

function toolFields(machine: Machine, editor: EntryEditor, server: InventoryEntry, name: string): ToolFields {
  const { client, dialect } = editor.target;
  const where = { client: client.id, project: folderOfEntry(editor) };
  if (toolListsIn(server, where, machine.userHome).length === 0) return [];
  const entry = editor.entry();
  const known = rememberedTools(machine, name);
  const forms = plainLists(toolListsIn(server, where, machine.userHome, entry?.tools), known);
  const form = forms.find(({ tools }) => withToolLists(editor, tools) !== undefined);
  const caveat = form ? form.caveat : `${client.name} cannot hold its tool lists, so every tool is listed.`;
  const namesWouldHelp = known.length === 0 && toolPaths(dialect).length > 0;
  if (caveat) editor.note(caveat, ...(namesWouldHelp ? [{ kind: 'probe', name } as const] : []));
  const fields = form && withToolLists(editor, form.tools);
  return toolPaths(dialect).flatMap((path): ToolFields => {
    const names = valueAt(fields, ...path) as string[] | undefined;
    // The client's own denials stay as written, whatever they mean to it.
    const own = path.at(-1) === dialect.entry.denyTools ? (entry?.tools.deny ?? []) : [];
    return names ? [[path, [...new Set([...own, ...names])]]] : [];
  });
}

/** As much of a server's limits as an entry without a relay can hold. The rest is named in notes. */
export function limitFields(machine: Machine, editor: EntryEditor, server: InventoryEntry, name: string): ToolFields {
  const fields = toolFields(machine, editor, server, name);
  if (server.pin === 'enforce') editor.note('Without the relay, its pins are not enforced.');
  if (hasFolderLimits(withOptIn(machine, server)) && folderOfEntry(editor) === null)
    editor.note('Without the relay, its limits by project no longer hold.');
  return fields;
}

export function keepLimits(machine: Machine, editor: EntryEditor, server: InventoryEntry, name: string): void {
  const slot = editor.slot();
  for (const [path, names] of limitFields(machine, editor, server, name)) {
    if (slot) editor.track(editor.document.set([...slot.path, ...path], names));
  }
}
