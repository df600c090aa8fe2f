import type { ServerIdentity } from '../../core/servers.ts';

/** What `repair` would try first. Redacted, like all below. */
export interface ProposedRepair {
  kind: string;
  summary: string;
  /** Empty where no file of a client or of ours changes. */
  diff: string;
  /** The variables whose values the user would be asked for. */
  needs: string[];
}

export interface RepairStep extends Pick<ProposedRepair, 'kind' | 'summary'> {
  outcome: 'kept' | 'taken-back' | 'not-tried';
  /** Why it was not kept. */
  reason: string | null;
}

export interface RepairReport extends Omit<ServerIdentity, 'name'> {
  /** Null for a repair that is for no one server. */
  name: string | null;
  /** Only after `repaired` has anything changed. */
  outcome: 'repaired' | 'not-repaired' | 'nothing-wrong' | 'declined' | 'needs-consent' | 'needs-value';
  message: string;
  steps: RepairStep[];
  /** What was written or, where the user could not be asked, what would be. */
  diff: string;
  /** What is left for the user to do, in order. */
  next: string[];
}

export interface Repairs {
  ok: boolean;
  repairs: RepairReport[];
}
