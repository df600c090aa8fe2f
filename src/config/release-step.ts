import { ownCommand } from './own-command.ts';

/** A client's entry that starts a relay. */
export interface RelayedEntry {
  name: string;
  client: string;
  /** The relay takes its command from the inventory, so `release` has none to put back. */
  isOfInventory: boolean;
}

/** How the user takes the relay out of it, as a sentence that ends in a command. */
export function releaseStep({ name, client, isOfInventory }: RelayedEntry): string {
  return isOfInventory
    ? `Set \`supervise\` to false for it, and run ${ownCommand('apply', '--write')}`
    : `Run ${ownCommand('release', name, '--client', client, '--write')}`;
}
