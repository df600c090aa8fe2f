/** What the helper is to do, in this order. Items are known by their account. */
export interface KeychainRequest {
  write?: { account: string; value: string };
  read?: readonly string[];
  remove?: readonly string[];
  /** How long the store may take, which includes the user's time to unlock it. */
  waitMs: number;
  /** On Linux, the session bus on which the store was last found. */
  bus?: string;
}

export type KeychainReply =
  /** An item that is not there is left out. */
  | { values: Record<string, string>; bus?: string }
  /** A sentence each. */
  | { fault: string; fix: string };
