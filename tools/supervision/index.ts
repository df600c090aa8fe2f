import { configTool } from '../config.ts';
import { historyTool } from '../history.ts';
import { restartTool } from '../restart.ts';
import { restartAllTool } from '../restart-all.ts';
import type { Tool } from '../shared/tool.ts';
import { statusTool } from '../status.ts';

export const supervisionTools: Tool[] = [statusTool, configTool, restartTool, restartAllTool, historyTool];
