import { inventoryTool } from '../inventory.ts';
import type { Tool } from '../shared/tool.ts';

export const clientsTools: Tool[] = [inventoryTool];
