import * as z from 'zod';
import { attempt } from '../src/core/attempt.ts';
import { VARIABLE_FIELDS, VARIABLE_FORMS } from '../src/core/client-entries.ts';

// docs/reference/descriptors.md explains each field.

const DESCRIPTOR_VERSION = 1;

const word = z.string().min(1);
const words = z.array(word);
const scope = z.enum(['user', 'project', 'local', 'system', 'plugin']);
const transport = z.enum(['stdio', 'http', 'sse']);
const pattern = word.refine((source) => attempt(() => new RegExp(source)) !== undefined, 'Not a regular expression');

/** Of several paths, the first whose variable is set. */
const choice = z.union([word, words.min(1)]);
const pathRule = z.union([
  choice,
  z.strictObject({ linux: choice, darwin: choice, win32: choice, default: choice }).partial(),
]);

const offFlag = z.strictObject({ field: word, value: z.boolean() });

const limit = z.strictObject({ field: word, unit: z.enum(['ms', 's']) });

const section = z.strictObject({
  key: words,
  layout: z.enum(['map', 'list', 'cordis', 'entry']).default('map'),
  scope: scope.optional(),
  off: offFlag.optional(),
  /** Other things than servers live here too, so an entry without a command or URL is no fault. */
  mixed: z.boolean().default(false),
  /** It is the user's own, holds for one `<project>`, and replaces a namesake in that project's file whole. */
  overridesProject: z.boolean().optional(),
});

/** `url` names the field that holds the address; `set` is written beside it. */
const remote = z.strictObject({ url: word.default('url'), set: z.record(word, z.json()).default({}) });

const entryShape = z.strictObject({
  typeField: word.default('type'),
  otherTypes: words.default([]),
  nameField: word.optional(),
  set: z.record(word, z.json()).default({}),
  stdio: z
    .strictObject({
      command: word.default('command'),
      /** Null where the command is a list that holds its arguments. */
      args: word.nullable().default('args'),
      env: word.default('env'),
      cwd: word.optional(),
      envFile: word.optional(),
      set: z.record(word, z.json()).default({}),
      spacesInCommand: z.boolean().default(true),
      forbiddenEnv: words.default([]),
    })
    .prefault({}),
  http: remote.optional(),
  sse: remote.optional(),
  otherUrls: z.record(word, z.enum(['http', 'sse', 'guess'])).default({}),
  bareUrl: z.enum(['http', 'sse', 'guess', 'error']).default('guess'),
  headers: words.min(1).default(['headers']),
  forward: word.optional(),
  bearer: word.optional(),
  bearerVariable: word.optional(),
  headerVariables: word.optional(),
  nested: z.strictObject({ field: word, command: word.default('command') }).optional(),
  off: offFlag.optional(),
  allowTools: word.optional(),
  denyTools: word.optional(),
  sandbox: z.strictObject({ field: word, value: z.union([word, z.boolean()]) }).optional(),
  /** The path of a field that makes the client attach a debugger. */
  debugger: words.optional(),
  /** The client rejects an entry that has a field of each of these two lists. */
  stdioOnly: words.default([]),
  remoteOnly: words.default([]),
  timeout: limit.optional(),
  callTimeout: limit.optional(),
  required: word.optional(),
});

const variables = z.strictObject({
  forms: z.array(z.enum(VARIABLE_FORMS)).default([]),
  fields: z.array(z.enum(VARIABLE_FIELDS)).default([...VARIABLE_FIELDS]),
  unset: z.enum(['kept', 'empty']).default('kept'),
  empty: z.enum(['default', 'kept']).optional(),
});

const format = z.enum(['json', 'toml', 'yaml']);

/** What we accept in a file and the client does not. */
const rejects = z.array(z.enum(['comments', 'trailing-commas', 'bom', 'unquoted-values', 'untyped-entries']));

const file = z.strictObject({
  scope: scope.default('user'),
  path: pathRule,
  preferred: z.boolean().default(false),
  fallback: z.boolean().default(false),
  separate: z.boolean().default(false),
  shared: z.boolean().default(false),
  exclusive: z.boolean().default(false),
  /** It wins over every other file, whatever its scope. */
  strongest: z.boolean().default(false),
  /** It is read in every folder above the project too. */
  parents: z.boolean().default(false),
  /** A file whose presence shows that the client copies this one to the user's other machines. */
  syncedIf: pathRule.optional(),
  /** What `editorState` calls a server of this file, with `<server>` and the project's `<folder>`. */
  stateId: word.optional(),
  rejects: rejects.optional(),
  format: format.optional(),
  sections: z.array(section).min(1).optional(),
  entry: entryShape.optional(),
  variables: variables.optional(),
});

/** A value kept outside the entries. Without `files`, it is looked for in the client's server files. */
const setting = z.strictObject({ files: z.array(pathRule).optional(), key: words });

const switchRule = setting.extend({
  kind: z.enum(['deny', 'allow', 'policy', 'states', 'requirements', 'all']),
  scope: scope.optional(),
  /** The client's own way to disable a server writes here, so ours does too. */
  writable: z.boolean().default(false),
  /** For `all`, the value that switches every server off. */
  equals: z.union([word, z.boolean()]).optional(),
  /** While this setting is true, only its files count. */
  onlyFrom: setting.optional(),
});

/** The client starts no server in a folder that it does not trust. Of the records that cover one, the longest decides. */
const trustGate = z.strictObject({
  /** The value of a record that trusts the folder above its own. */
  parent: word.optional(),
  /** Where the last of its files has this as false, every folder is trusted. */
  enabled: setting.optional(),
  /** The first of these that holds decides before all else. */
  overrides: z.array(z.strictObject({ variable: word, equals: word, trusts: z.boolean() })).default([]),
  fix: word.default('Trust the folder there.'),
});

const plugins = z.strictObject({
  /** Which reader in plugins/installed/ understands the folder. */
  layout: z.enum(['claude-code', 'codex', 'gemini', 'claude-desktop']).default('claude-code'),
  cache: pathRule,
  /** A folder whose files the client sees in place of those in `cache`, as a Windows package does. */
  overlay: pathRule.optional(),
  enabled: setting.optional(),
  serverName: word.default('plugin:<plugin>:<server>'),
  /** A plugin's server is left out where the user has an entry for the same command or URL. */
  hidesTwins: z.boolean().default(false),
});

const environment = z.strictObject({
  inherits: z.enum(['all', 'listed', 'unknown']).default('unknown'),
  /** It keeps the environment that it was started with. An editor asks the user's shell for another. */
  asStarted: z.boolean().default(false),
  /** Adds the variables that the MCP SDKs pass by default. */
  sdkDefaults: z.boolean().default(false),
  names: words.default([]),
  except: pattern.optional(),
  projectVariable: word.optional(),
  /** Holds an id of the window, which its logs carry too. */
  sessionVariable: word.optional(),
  /** Maps of variables that the client adds to its own environment. */
  settings: z.array(setting).default([]),
  /** The `.env` files of which the client loads the first that it finds. */
  files: z.array(pathRule).default([]),
  appendsPath: z.boolean().default(false),
  directory: z.enum(['project', 'root', 'unknown']).default('unknown'),
});

export const descriptorSchema = z.strictObject({
  version: z.int().min(1).max(DESCRIPTOR_VERSION, 'This format is from a newer mcp-manager').default(1),
  id: z.string().regex(/^[a-z0-9][a-z0-9-]*$/, 'Use lower-case letters, digits and dashes'),
  name: word,
  tried: z.string().optional(),
  notes: words.default([]),
  /** Folders whose presence shows that the client is installed, besides those of its user files. */
  folders: z.array(pathRule).default([]),
  files: z.array(file).default([]),
  api: z.strictObject({ protocol: z.enum(['ajean', 'unsloth']), url: z.url(), listingStarts: z.boolean() }).optional(),
  format: format.default('json'),
  sections: z
    .array(section)
    .min(1)
    .prefault([{ key: ['mcpServers'] }]),
  /** What a new file must hold besides its servers. */
  skeleton: z.record(word, z.json()).default({}),
  entry: entryShape.prefault({}),
  transports: z.array(transport).min(1).default(['stdio']),
  variables: variables.prefault({}),
  precedence: z.array(scope).default(['plugin', 'user', 'project', 'local', 'system']),
  /** How entries of one name in several files combine. */
  merges: z.enum(['whole', 'fields']).default('whole'),
  rejects: rejects.default([]),
  /** With `fatal`, one invalid entry costs every server. */
  invalidEntry: z.enum(['skipped', 'fatal']).default('skipped'),
  /** Lists of places, which a setting's `files` may hold by name. */
  fileGroups: z.record(z.string().regex(/^@/, 'Start it with @'), z.array(pathRule)).default({}),
  switches: z.array(switchRule).default([]),
  /** Where else an administrator can set a policy, which we cannot read. */
  unreadPolicies: word.optional(),
  /** The user folder of a VS Code fork, and the keys in its databases that switch servers off. */
  editorState: z.strictObject({ folder: pathRule, global: word, workspace: word }).optional(),
  /** The setting, or the variable, with which the client runs all its servers in a sandbox. */
  sandbox: setting.extend({ variable: word.optional() }).optional(),
  /** Where users put servers that the client never reads. */
  strays: z.array(setting).default([]),
  trust: setting.extend({ equals: z.union([word, z.boolean()]), gate: trustGate.optional() }).optional(),
  /** With `ownFolder`, a project's file approves only where the client is opened in its folder, and not below. */
  approvals: z.array(setting.extend({ ownFolder: z.boolean().optional() })).default([]),
  /** In a linked git worktree, the settings of the main one hold too. */
  sharesWorktrees: z.boolean().default(false),
  plugins: plugins.optional(),
  environment: environment.prefault({}),
  startupLimitMs: z.number().positive().optional(),
  /** A variable that replaces `startupLimitMs`, in milliseconds. */
  startupLimitVariable: word.optional(),
  /** The names of its processes, by which a running window is recognised. */
  programs: words.default([]),
  /** On macOS, each program that it starts needs privacy grants of its own. Most clients lend theirs. */
  disclaimsServers: z.boolean().default(false),
  lock: z.enum(['directory', 'owner-directory']).optional(),
  instructions: pathRule.optional(),
  logs: z.array(z.strictObject({ path: pathRule, marker: word.optional() })).default([]),
  /** `<server>` stands for the server's name. */
  reconnect: word.default('Restart the client.'),
  /** How a running window takes up a new entry, where that differs from `reconnect`. */
  reload: word.optional(),
  names: z.strictObject({ pattern, rule: word, reserved: words.default([]) }).optional(),
  tools: z
    .strictObject({
      /** Put before each tool's name, with `<server>` for the server's. */
      prefix: word,
      maxNameLength: z.int().positive(),
      namePattern: pattern,
      maxCount: z.int().positive(),
      followsListChanged: z.boolean(),
    })
    .partial()
    .default({}),
});

export type ClientDescriptor = z.output<typeof descriptorSchema>;
export type PathRule = z.output<typeof pathRule>;
export type FileRule = z.output<typeof file>;
export type Section = z.output<typeof section>;
export type EntryShape = z.output<typeof entryShape>;
export type Limit = z.output<typeof limit>;
export type SettingRule = z.output<typeof setting>;
