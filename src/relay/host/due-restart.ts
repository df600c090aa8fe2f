export interface DueRestart {
  /** Set while a restart waits for the calls in hand. It makes the restart, if there are none. */
  attempt?: () => void;
}

/** A process holds one relay. */
export const dueRestart: DueRestart = {};
