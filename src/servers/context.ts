import { homedir } from 'node:os';
import { glanceAtKeychain } from '../config/keychain.ts';
import { resolveStateDir } from '../config/paths.ts';
import type { Machine } from '../core/machine.ts';
import type { Environment } from '../core/servers.ts';
import type { TemplateInput } from '../inventory/template.ts';
import { environmentBeforeNpx } from '../packages/npx/environment.ts';
import { nativePath } from '../system/folders.ts';

/** `unavailable` where this front has no way to ask the user. */
export type Consent = 'yes' | 'no' | 'unavailable';

/** A question about a change, for a front that lays it out itself. */
export interface QuestionParts {
  title: string;
  lines: string[];
  diff: string;
  ending?: string;
  /** What the agreeing button says, where a yes makes no repair yet. */
  yes?: string;
  /** The variables whose values are asked for after a yes. */
  needs: string[];
}

export interface ValueRequest {
  /** The server that needs them. */
  about: string;
  names: readonly string[];
  /** What is known of each name. Without it, each is a secret that is required. */
  inputs?: readonly TemplateInput[];
  /** They are saved as they are given, and not only if the server then answers. */
  isUntried?: boolean;
}

export const inputsOf = ({ names, inputs }: ValueRequest): TemplateInput[] =>
  names.map((name) => inputs?.find((input) => input.name === name) ?? { name, secret: true, required: true });

/** A page on which the user types values. */
export interface ValueForm {
  url: string;
  values: Promise<Record<string, string>>;
  close(): void;
}

/** Where an operation runs and for whom. */
export interface Context extends Machine {
  /** Where the request comes from, as far as that is known. */
  caller: Caller;
  /** For the page: what open clients were started with. It is unredacted, and stays in memory. */
  clientEnvironments?: readonly { client: string; project: string | undefined; env: Environment }[];
  /** Asks the user in person. Nothing that a model sets counts as an answer. */
  confirm(question: string, parts?: QuestionParts): Promise<Consent>;
  /** Asks the user for secrets, by a way that no model sees. Undefined where they cannot or will not give them. */
  askValues?(request: ValueRequest): Promise<Record<string, string> | undefined>;
  /** Fetches the keychain's values, for the redactor to know them. */
  fetchSecrets?(): void;
  progress(message: string): void;
  /** The caller has stopped waiting. */
  signal?: AbortSignal;
}

/** This process's context, with nobody to ask or tell. Fronts override what they know. */
export function processContext(homeFlag?: string): Context {
  const stateDir = resolveStateDir(homeFlag, process.env);
  return {
    stateDir,
    userHome: homedir(),
    cwd: process.cwd(),
    env: environmentBeforeNpx(process.env),
    platform: process.platform,
    caller: { project: nativePath(process.env.CLAUDE_PROJECT_DIR ?? process.cwd()) },
    confirm: async () => 'unavailable',
    fetchSecrets: () => glanceAtKeychain({ stateDir, env: process.env }),
    progress: () => {},
  };
}

interface Caller {
  client?: string;
  project?: string;
  /** The manager's parent, where the manager is a client's MCP server. */
  pid?: number;
  isPage?: boolean;
}
