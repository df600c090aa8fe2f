import type { Origin } from '../../clients/origin/origin.ts';
import type { InventoryEntry } from '../../core/settings.ts';

/** What a relay is to start, as far as its project bears on that. */
export interface ProjectTarget {
  readonly origin: Origin;
  readonly settings: { entry: InventoryEntry };
  /** The folder that the client has open, where that had to be found out. */
  folder: string | undefined;
  readonly dependsOnFolder: boolean;
  reload(): void;
}
