import { callTool } from '../call.ts';
import { findToolsTool } from '../find-tools.ts';
import type { Tool } from '../shared/tool.ts';

export const catalogTools: Tool[] = [findToolsTool, callTool];
