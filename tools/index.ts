import { applyTool } from './apply.ts';
import { callTool } from './call.ts';
import { configTool } from './config.ts';
import { diagnoseTool } from './diagnose.ts';
import { exportConfigTool } from './export-config.ts';
import { findToolsTool } from './find-tools.ts';
import { historyTool } from './history.ts';
import { inspectTool } from './inspect.ts';
import { installTool } from './install.ts';
import { inventoryTool } from './inventory.ts';
import { probeTool } from './probe.ts';
import { projectsTool } from './projects.ts';
import { removeServerTool } from './remove-server.ts';
import { repairTool } from './repair.ts';
import { restartTool } from './restart.ts';
import { restartAllTool } from './restart-all.ts';
import { saveServerTool } from './save-server.ts';
import type { Tool } from './shared/tool.ts';
import { statusTool } from './status.ts';

/** In the order in which clients list them. */
export const tools: readonly Tool[] = [
  statusTool,
  configTool,
  restartTool,
  restartAllTool,
  historyTool,
  diagnoseTool,
  repairTool,
  probeTool,
  inspectTool,
  installTool,
  inventoryTool,
  applyTool,
  exportConfigTool,
  saveServerTool,
  removeServerTool,
  projectsTool,
  findToolsTool,
  callTool,
];
