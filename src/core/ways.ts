import { messageOf, UserError } from './errors.ts';

interface OfServer {
  name: string;
  client?: string;
}

/** The same request again, with something more. */
export type RetryWay =
  /** A foreign entry is one that we never wrote. */
  | { kind: 'overwrite'; name: string; client: string; isForeign: boolean }
  | { kind: 'include'; name: string; verb: 'adopt' | 'import' | 'apply' | 'export' }
  | { kind: 'project'; project: string }
  | { kind: 'prefer'; name: string; choice: string }
  | { kind: 'copy'; client: string; project: string | null }
  | { kind: 'of-project'; project: string }
  | { kind: 'restore-as' | 'update-existing' }
  | { kind: 'name'; suggestion: string }
  | { kind: 'rename'; name: string; as: string }
  | { kind: 'with-secrets'; name: string; client: string }
  | { kind: 'all-copies' | 'all-windows' | 'include-synced' };

/** Another action. */
export type ActionWay =
  | ({ kind: 'adopt' | 'remove' | 'probe' | 'restore' | 'edit' | 'update' } & OfServer)
  | ({ kind: 'enable'; project?: string } & OfServer)
  | ({ kind: 'show-tool'; tool: string } & OfServer)
  | { kind: 'add-to-project'; name: string; project: string }
  | { kind: 'set-secret'; name: string }
  | { kind: 'replace-key'; variable: string; name: string; client: string; project: string | null }
  | { kind: 'pin-version'; name: string; version: string }
  | { kind: 'find-package'; url: string }
  | { kind: 'ask-client'; client: string }
  | { kind: 'adopt-privately' | 'skip-undo' };

/**
 * A way forward from a message, which itself names no flag and no command. The command line words it as a flag and
 * the tools as an argument (`config/way-text.ts`), and the page offers a button or a field.
 */
export type Way = RetryWay | ActionWay;

export interface Advised {
  message: string;
  ways?: readonly Way[];
}

/** A failure with ways past it. */
export class Blocked extends UserError implements Advised {
  readonly ways: readonly Way[];

  constructor(message: string, ...ways: Way[]) {
    super(message);
    this.ways = ways;
  }
}

export const adviceOf = (error: unknown): Advised => ({
  message: messageOf(error),
  ...(error instanceof Blocked && { ways: error.ways }),
});

/** A value for each kind of way, made from that way's own fields. */
export type ByWay<Result, Of extends Way = Way> = { [Kind in Of['kind']]: (way: Of & { kind: Kind }) => Result };

export function forWay<Result, Of extends Way>(table: ByWay<Result, Of>, way: Of): Result {
  return (table[way.kind as Of['kind']] as (way: Of) => Result)(way);
}
