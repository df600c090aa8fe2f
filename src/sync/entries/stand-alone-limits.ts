import { CannotExpress, encodeServer } from '../../../plugins/entries/write.ts';
import { readRecords } from '../../catalog/records.ts';
import { plainLists, toolListsFor } from '../../catalog/tool-lists.ts';
import { ownCommand } from '../../config/own-command.ts';
import type { ServerDefinition } from '../../core/definition.ts';
import { valueAt } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import type { InventoryEntry, ToolLists } from '../../core/settings.ts';
import type { EntryEditor } from '../engine/editor.ts';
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

function hideTools(machine: Machine, editor: EntryEditor, server: InventoryEntry, name: string): void {
  const { client, dialect } = editor.target;
  const [entry, slot] = [editor.entry(), editor.slot()];
  if (!slot || toolListsFor(server, client.id).length === 0) return;
  const known = rememberedTools(machine, name);
  const forms = plainLists(toolListsFor(server, client.id, entry?.tools), known);
  const form = forms.find(({ tools }) => withToolLists(editor, tools) !== undefined);
  if (form) {
    const fields = withToolLists(editor, form.tools);
    for (const path of toolPaths(dialect)) {
      const names = valueAt(fields, ...path) as string[] | undefined;
      // The client's own denials stay as written, whatever they mean to it.
      const own = path.at(-1) === dialect.entry.denyTools ? (entry?.tools.deny ?? []) : [];
      if (names) editor.track(editor.document.set([...slot.path, ...path], [...new Set([...own, ...names])]));
    }
  }
  const caveat = form ? form.caveat : `${client.name} cannot hold its tool lists, so every tool is listed.`;
  const namesWouldHelp = known.length === 0 && toolPaths(dialect).length > 0;
  const advice = ` Run ${ownCommand('probe', name)} first, so that its tools can be listed by name.`;
  if (caveat) editor.note(caveat + (namesWouldHelp ? advice : ''));
}

/** Gives an entry that has no relay as much of a server's limits as its client can hold, and names the rest. */
export function keepLimits(machine: Machine, editor: EntryEditor, server: InventoryEntry, name = editor.name): void {
  hideTools(machine, editor, server, name);
  if (server.pin === 'enforce') editor.note('Without the relay, its pins are not enforced.');
}
