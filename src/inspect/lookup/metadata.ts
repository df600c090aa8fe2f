import { UserError } from '../../core/errors.ts';

type MetadataSource = 'npm' | 'github' | 'mcp-registry';

/** What a registry says of a server. All of it is its publisher's own word. */
export interface Metadata {
  source: MetadataSource;
  name: string;
  version?: string;
  description?: string;
  license?: string;
  repository?: string;
  /** When it was last published or pushed, in ISO 8601. */
  updated?: string;
  /** Why it should no longer be used. */
  deprecated?: string;
  /** The commands that it installs. */
  commands?: string[];
  /** The scripts that run when it is installed. */
  installScripts?: string[];
  dependencies?: number;
  /** The versions of Node that it asks for. */
  node?: string;
  /** Its name in the MCP registry. */
  mcpName?: string;
  stars?: number;
  /** The name in a repository's package.json. On npm, that name may be someone else's. */
  packageName?: string;
  /** The environment variables that it requires. */
  requiredEnv?: string[];
  /** What `inspect` can be given to try it. */
  targets: string[];
}

export type FailureKind = 'not-found' | 'rate-limited' | 'unreachable' | 'refused' | 'invalid' | 'unsupported';

export class LookupFailure extends UserError {
  constructor(
    readonly kind: FailureKind,
    message: string,
  ) {
    super(message);
  }
}
