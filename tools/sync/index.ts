import { applyTool } from '../apply.ts';
import { exportConfigTool } from '../export-config.ts';
import type { Tool } from '../shared/tool.ts';

export const syncTools: Tool[] = [applyTool, exportConfigTool];
