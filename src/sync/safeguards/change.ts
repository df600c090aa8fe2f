import type { ClientFile } from '../../clients/files.ts';
import type { ClientReading } from '../../clients/read-client.ts';
import type { ClientEntry } from '../../core/client-entries.ts';

/** An entry as its file has it. Both are undefined where there is none. */
export interface EntryState {
  value: unknown;
  entry: ClientEntry | undefined;
}

/** An edit of one entry, as one of the clients that read its file would meet it. */
export interface EntryChange {
  reading: ClientReading;
  file: ClientFile;
  name: string;
  /** The only project in which the entry applies, or null. */
  project: string | null;
  before: EntryState;
  after: EntryState;
}

/** Whether the client starts one of our programs for this entry. */
export const startsUs = (entry: ClientEntry | undefined): boolean => Boolean(entry?.wrapper ?? entry?.isManager);
