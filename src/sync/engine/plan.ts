import type { Advised, Way } from '../../core/ways.ts';

export const ACTIONS = [
  ...(['adopt', 'release', 'import', 'apply', 'register', 'uninstall', 'undo'] as const),
  ...(['add', 'edit', 'enable', 'disable', 'remove', 'restore', 'repair'] as const),
] as const;
export type Action = (typeof ACTIONS)[number];

export const VERBS = ['adopt', 'release', 'add', 'update', 'remove', 'restore'] as const;
export type Verb = (typeof VERBS)[number];

/** `conflict`, `refused` and `failed` mean that something asked for is not done. */
export type NoticeKind = 'unchanged' | 'skipped' | 'note' | 'conflict' | 'refused' | 'failed';

export interface Remark extends Advised {
  kind: NoticeKind;
}

/** What there is to say about an entry or a file, besides its diff. */
export interface Notice extends Remark {
  client: string | null;
  name: string | null;
  file: string | null;
}

export interface PlannedFile {
  /** A path, or the address of a client that is written through its API. */
  file: string;
  /** Null for our own inventory and our launcher. */
  client: string | null;
  entries: { name: string; project: string | null; verb: Verb }[];
  diff: string;
  backup: string | null;
  /** Set where the change is to the value of this stored secret, which is not undone. */
  secret?: string;
}

/** What an action would change or, once `written`, has changed. Secrets are masked. */
export interface Plan {
  action: Action;
  written: boolean;
  ok: boolean;
  files: PlannedFile[];
  notices: Notice[];
  /** For each client that gets a relay, where it may have a policy that cannot be read. */
  unreadPolicies?: string[];
}

export function unreadPoliciesText({ unreadPolicies = [] }: Plan): string {
  if (unreadPolicies.length === 0) return '';
  const risk = 'If an administrator admits servers by their command, the client will block the relay';
  return `${risk}. These policies cannot be read from here. ${unreadPolicies.join('. ')}.`;
}

export const isProblem = ({ kind }: Remark): boolean => ['conflict', 'refused', 'failed'].includes(kind);

export function notice(
  kind: NoticeKind,
  message: string,
  about: Partial<Omit<Notice, keyof Remark>> = {},
  ...ways: Way[]
): Notice {
  const { client = null, name = null, file = null } = about;
  return { kind, client, name, file, message, ...(ways.length > 0 && { ways }) };
}

export function withNotices<P extends Plan>(plan: P, notices: readonly Notice[]): P {
  return { ...plan, ok: plan.ok && !notices.some(isProblem), notices: [...plan.notices, ...notices] };
}
