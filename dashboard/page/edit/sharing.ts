import type { InventoryEntry } from '../../../src/core/settings.ts';

export type ShareOption = NonNullable<InventoryEntry['share']>;

const SHARED_STATE =
  "Those windows then share the server's state: one assistant sees what another has stored, and drives the same browser.";

/** What a value of the option `share` means. Give it to `reviewEdit` as the explanation. */
export function sharingMeans(share: ShareOption): string {
  if (share === false) return 'Each window runs its own process, with its own state.';
  return share === 'project'
    ? `The windows of each project use one process. ${SHARED_STATE}`
    : `All windows use one process, unless the server depends on its project's folder. ${SHARED_STATE}`;
}

export const SHARING_NAMES: [ShareOption, string][] = [
  [false, 'Off'],
  [true, 'All windows'],
  ['project', 'Each project'],
];
