import type { Machine } from '../core/machine.ts';
import type { InventoryEntry } from '../core/settings.ts';
import { ALL_SERVERS, entryInForce, isSameFolder, optInFolders } from './projects.ts';
import { readConfigState } from './state.ts';

type Homes = Pick<Machine, 'stateDir' | 'userHome'>;

const entryOfAll = (stateDir: string): InventoryEntry | undefined =>
  readConfigState(stateDir).config.servers?.[ALL_SERVERS];

/** The folders that get only the servers chosen for them. */
export const readOptInFolders = ({ stateDir }: Homes): string[] => optInFolders(entryOfAll(stateDir));

export const isOptInFolder = (homes: Homes, folder: string): boolean =>
  readOptInFolders(homes).some((one) => isSameFolder(one, folder, homes.userHome));

/** `entryInForce`, under the config as it is now. */
export const withOptIn = ({ stateDir, userHome }: Homes, entry: InventoryEntry | undefined): InventoryEntry =>
  entryInForce(entry, entryOfAll(stateDir), userHome);
