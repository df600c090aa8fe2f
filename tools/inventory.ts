import {
  type ClientServerRow,
  type Inventory,
  inventory,
  type OwnServerRow,
} from '../src/operations/inventory/inventory.ts';
import { inventoryText } from '../src/views/inventory.ts';
import { joinLines } from '../src/views/layout.ts';
import { ofNote, omission, unaligned, withFileOnce, withinBudget } from './shared/budget.ts';
import { defineTool, LOCAL_READ, scopeInput, type ToolAnswer } from './shared/tool.ts';

const FIXED_FIELDS = ['command', 'args', 'url', 'enabled', 'supervised', 'clients'];
const USUAL_VALUES = ['null', '[]', '{}', 'false'];

/** Some clients show the model the structured content alone, so beyond the fixed fields a row has only what is of note. */
function brief(row: ClientServerRow | OwnServerRow): object {
  const isOfNote = ([field, value]: [string, unknown]): boolean =>
    ['approved', 'supervise'].includes(field)
      ? value === false
      : FIXED_FIELDS.includes(field) || !USUAL_VALUES.includes(JSON.stringify(value));
  return Object.fromEntries(Object.entries(row).filter(isOfNote));
}

function answer(whole: Inventory): ToolAnswer {
  const { omitted, ...lists } = whole;
  return withinBudget(lists, (shown) => {
    const { servers, own, shared, drift, problems } = shown;
    const rest = [...whole.servers.slice(servers.length), ...whole.own.slice(own.length)];
    const names = omission(rest, 'mcp_config shows one by name.');
    const cut = (['shared', 'drift', 'problems'] as const).flatMap((list) => {
      const more = whole[list].length - shown[list].length;
      return more > 0 ? `${more} more of \`${list}\`. Name a client to narrow the list.` : [];
    });
    const notes = { shared, drift, problems, omitted: [...omitted, ...cut, ...(names ? [names] : [])] };
    return {
      text: joinLines(inventoryText(whole, unaligned, shown), names),
      data: { servers: withFileOnce(servers).map(brief), own: own.map(brief), ...ofNote(notes) },
    };
  });
}

export const inventoryTool = defineTool({
  name: 'mcp_inventory',
  description: "Every AI client's MCP servers and our own, with overrides, drift and broken files.",
  input: { client: scopeInput.client },
  annotations: LOCAL_READ,
  run: async (input, context) => answer(await inventory(context, input)),
});
