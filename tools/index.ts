import { catalogTools } from './catalog/index.ts';
import { clientsTools } from './clients/index.ts';
import { diagnosisTools } from './diagnosis/index.ts';
import { inventoryTools } from './inventory/index.ts';
import { probeTools } from './probe/index.ts';
import type { Tool } from './shared/tool.ts';
import { supervisionTools } from './supervision/index.ts';
import { syncTools } from './sync/index.ts';

export const tools: readonly Tool[] = [
  ...supervisionTools,
  ...diagnosisTools,
  ...probeTools,
  ...clientsTools,
  ...syncTools,
  ...inventoryTools,
  ...catalogTools,
];
