import { inspectTool } from '../inspect.ts';
import { probeTool } from '../probe.ts';
import type { Tool } from '../shared/tool.ts';

export const probeTools: Tool[] = [probeTool, inspectTool];
