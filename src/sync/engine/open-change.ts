import { AsyncLocalStorage } from 'node:async_hooks';
import type { ChangeHead, FileRecord } from './ledger.ts';

/** One write, with the whole texts, which the history does not keep. Undefined stands for no file. */
export interface Write {
  record: FileRecord;
  before: string | undefined;
  after: string | undefined;
}

/** An entry of the history that several writes add to. */
export interface OpenChange {
  head: ChangeHead;
  /** Oldest first. */
  writes: Write[];
}

export const openChange = new AsyncLocalStorage<OpenChange>();
