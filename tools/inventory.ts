import {
  type ClientServerRow,
  type Inventory,
  inventory,
  type OwnServerRow,
} from '../src/operations/inventory/inventory.ts';
import { inventoryText } from '../src/views/inventory.ts';
import { ofNote, omission, withFileOnce, withinBudget } from './shared/budget.ts';
import { unaligned } from './shared/table.ts';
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

function shortened(result: Inventory, items: number): ToolAnswer {
  const { servers, own, shared, drift, problems, omitted } = result;
  const first = <T>(list: T[]): T[] => list.slice(0, items);
  const names = omission([...servers.slice(items), ...own.slice(items)], 'mcp_config shows one by name.');
  const cut = Object.entries({ shared, drift, problems }).flatMap(([list, { length }]) =>
    length > items ? `${length - items} more of \`${list}\`. Name a client to narrow the list.` : [],
  );
  const notes = {
    shared: first(shared),
    drift: first(drift),
    problems: first(problems),
    omitted: [...omitted, ...cut, ...(names ? [names] : [])],
  };
  return {
    text: [inventoryText(result, unaligned, items), names].filter(Boolean).join('\n'),
    data: { servers: withFileOnce(first(servers)).map(brief), own: first(own).map(brief), ...ofNote(notes) },
  };
}

export const inventoryTool = defineTool({
  name: 'mcp_inventory',
  description: "Every AI client's MCP servers and our own, with overrides, drift and broken files.",
  input: { client: scopeInput.client },
  annotations: LOCAL_READ,
  async run(input, context) {
    const result = await inventory(context, input);
    const { servers, own, shared, drift, problems } = result;
    const most = Math.max(...[servers, own, shared, drift, problems].map(({ length }) => length));
    return withinBudget(most, (items) => shortened(result, items));
  },
});
