import { removeServerTool } from '../remove-server.ts';
import { saveServerTool } from '../save-server.ts';
import type { Tool } from '../shared/tool.ts';

export const inventoryTools: Tool[] = [saveServerTool, removeServerTool];
