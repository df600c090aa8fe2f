import type { ServerDefinition } from './definition.ts';
import type { JsonPath } from './json.ts';
import type { ServerIdentity, Transport } from './servers.ts';
import type { ToolLists } from './settings.ts';

export type Scope = 'user' | 'project' | 'local' | 'system' | 'plugin';

/** The ways in which clients spell a variable, each named by its own example. */
export const VARIABLE_FORMS = [
  '${VAR}',
  '${VAR:-default}',
  '$VAR',
  '${env:VAR}',
  '{env:VAR}',
  '${{ secrets.VAR }}',
  '!!js',
  '${file:path}',
  '{file:path}',
  '${workspaceFolder}',
  '${userHome}',
  '${input:id}',
  '~',
] as const;
export const VARIABLE_FIELDS = ['command', 'args', 'env', 'cwd', 'url', 'headers'] as const;

export type VariableForm = (typeof VARIABLE_FORMS)[number];
export type VariableField = (typeof VARIABLE_FIELDS)[number];

export interface VariableSyntax {
  forms: VariableForm[];
  /** Where the client expands them. */
  fields: VariableField[];
  /** What becomes of a variable that is not set. */
  unset: 'kept' | 'empty';
  /** Whether `${VAR:-default}` gives the default for a variable that is set and empty. */
  empty?: 'default' | 'kept';
}

/** Where an entry sits in its parsed file. */
interface EntryLocation {
  entry: JsonPath;
  /** Null for a remote entry. */
  command: JsonPath | null;
  /** Null where the command is a list that holds the arguments too. The file need not have it yet. */
  args: JsonPath | null;
}

/** How an entry launches our relay. */
export interface Wrapper {
  /** `-- COMMAND`, `--url URL`, `--from-project`, or a bare `run NAME`. */
  kind: 'command' | 'url' | 'override' | 'inventory';
  /** The name after `run`, by which the relay goes. */
  name: string;
  /** The state folder given with `--home`. */
  stateDir: string | null;
  /** Every word before the server's own command, `--` included. */
  argv: string[];
}

/** What a client's entry says, with its values as written there: unexpanded and unredacted. */
export interface ClientEntry {
  name: string;
  transport: Transport;
  /** For an adopted entry, the server's own command. */
  command: string | null;
  args: string[];
  env: Record<string, string>;
  cwd: string | null;
  url: string | null;
  headers: Record<string, string>;
  /** Variables that the entry takes from the client's environment under their own names. */
  forwardedEnv: string[];
  /** Variables that the entry removes. */
  removedEnv: string[];
  envFile: string | null;
  /** Headers that the entry takes from variables, in our `${env:X}` form. */
  headersFromEnv: Record<string, string>;
  variables: VariableSyntax;
  /** The arguments, variables and headers that are unquoted numbers, too long to have been read exactly. */
  roundedFields: string[];
  enabled: boolean;
  /** The entry launches our relay. */
  supervised: boolean;
  wrapper: Wrapper | null;
  /** The entry launches our own MCP server. */
  isManager: boolean;
  /** The client confines the process or runs it on another machine, so a relay in its place could not reach our state folder. */
  sandboxed: boolean;
  /** The client attaches a debugger to the process that it starts. */
  debugged: boolean;
  /** The entry's own start-up limit, which replaces the client's. */
  startupLimitMs: number | null;
  /** The entry's own limit for a tool call. */
  callLimitMs: number | null;
  /** The client fails its whole run if this server does not start. */
  required: boolean;
  /** The tools that the client itself shows or hides. */
  tools: ToolLists;
  location: EntryLocation;
}

/** What a client gives the servers of one of its plugins or extensions. */
export interface PluginContext {
  name: string;
  root: string;
  /** The words that each `${name}` stands for, or null where only the client knows them. */
  placeholders: Record<string, string[] | null>;
  env: Record<string, string>;
  /** A relative `cwd` starts from the root. */
  cwdInRoot: boolean;
  /** The client brings its own `node`. */
  ownNode: boolean;
}

/** Why a client starts no server in a folder. */
export interface Distrust {
  /** The file or the variable that says so. */
  by: string;
  /** In full sentences, with what to do. */
  reason: string;
}

/** A server in a client's file. */
export interface ConfiguredServer extends ServerIdentity, ClientEntry {
  client: string;
  scope: Scope;
  /** The key of its project's section in a file of several, as that file spells it. */
  section: string | null;
  file: string;
  /** Other installed clients that load this same entry. */
  alsoReadBy: string[];
  /** The setting that switches it off, where that is not in the entry itself. */
  disabledBy: string | null;
  /** Projects in which an otherwise enabled server is switched off. */
  disabledInProjects: string[];
  /** The setting that does so in the working directory's project. */
  disabledHere: string | null;
  /** Of the working directory, or of the entry's own project elsewhere. It is no switch, so the entry may still be tried. */
  distrust: Distrust | null;
  /** False for a project file's entry that its client has not been told to trust. Never run such a one unasked. */
  approved: boolean;
  /** The entry of the same name that the client uses instead, in the working directory's project. */
  overriddenBy: { scope: Scope; file: string } | null;
  /** What a bare `run NAME` starts, from our inventory. `command`, `args`, `url` and `headers` repeat it. */
  definition: ServerDefinition | null;
  /** The private entry whose relay runs this entry of a project's file. `wrapper` is then that one's. */
  override?: ConfiguredServer;
  plugin: PluginContext | null;
  /** What the client adds to its own environment from its settings. Unredacted, like the next. */
  clientEnv: Record<string, string>;
  /** What a trusted project's settings add. The server gets these, but its entry cannot refer to them. */
  projectEnv: Record<string, string>;
}

export interface FileProblem {
  file: string;
  message: string;
}

export const problemText = ({ file, message }: FileProblem): string =>
  message.includes(file) ? message : `${file}: ${message}`;

export interface Discovery {
  servers: ConfiguredServer[];
  problems: FileProblem[];
}

export interface StartupTerms {
  /** How long the client waits for a server's first answer, where that is known. */
  limitMs: number | undefined;
  /** The client is to fail rather than go on without this server. */
  required: boolean;
}
