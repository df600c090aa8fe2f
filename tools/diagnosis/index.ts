import { diagnoseTool } from '../diagnose.ts';
import type { Tool } from '../shared/tool.ts';

export const diagnosisTools: Tool[] = [diagnoseTool];
