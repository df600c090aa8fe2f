import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { FileProblem } from '../core/client-entries.ts';
import { UserError } from '../core/errors.ts';
import { shortHash } from '../core/hash.ts';
import type { Redactor } from '../core/redaction/redactor.ts';
import { listOf, mapOf, nullable, optional, stored, text } from '../core/schema.ts';
import { isAbout, type ServerIdentity, type ToolDefinition } from '../core/servers.ts';
import { installedPackage } from '../packages/npx/installed.ts';
import { readVersioned, readVersionedFolder, writeVersioned } from '../system/versioned-file.ts';
import {
  type ChosenVersion,
  changesOf,
  definitionHash,
  type PinnedTool,
  seenByOthers,
  type ToolChanges,
  type ToolListing,
  type ToolRecord,
  withListing,
} from './pins.ts';
import { type KeyedLaunch, type RecordKey, recordKeyOf } from './record-key.ts';

const RECORD_VERSION = 1;
const MAX_CHOSEN = 8;
const TOOLS = listOf(stored<PinnedTool>({ hash: text, definition: stored<{ name: string }>({ name: text }) }));
const RECORD = stored<ToolRecord>({
  name: text,
  seenBy: listOf(stored({ client: nullable(text), project: nullable(text) })),
  seenAt: text,
  latest: stored<ToolListing>({ tools: TOOLS, package: nullable(text), view: text }),
  pinned: TOOLS,
  pinnedPackage: nullable(text),
  pinnedNames: mapOf(listOf(text)),
  chosen: optional(listOf(stored<ChosenVersion>({ package: text, hashes: listOf(text) }))),
  settings: optional(text),
});

export interface StoredRecord {
  file: string;
  record: ToolRecord;
}

export interface RecordSubject extends KeyedLaunch {
  stateDir: string;
  who: ServerIdentity;
  redactor: Redactor;
  /** `pin` is `enforce`, so that only the very first list of this name is accepted unasked. */
  enforcesPins?: boolean;
}

const folderOf = (stateDir: string): string => join(stateDir, 'tools');

export function saveRecord({ file, record }: StoredRecord): void {
  writeVersioned(file, RECORD_VERSION, record);
}

/** The records of every server, or of those of one name, the latest seen first. */
export function readRecords(stateDir: string, name?: string): { records: StoredRecord[]; problems: FileProblem[] } {
  const prefix = name === undefined ? '' : shortHash(name);
  const { records, problems } = readVersionedFolder(folderOf(stateDir), RECORD_VERSION, RECORD, prefix);
  return { records: records.sort((a, b) => b.record.seenAt.localeCompare(a.record.seenAt)), problems };
}

export function isOf({ name, seenBy }: ToolRecord, who: ServerIdentity): boolean {
  return name === who.name && seenBy.some((seen) => isAbout(who, seen));
}

function fileOf({ stateDir, who }: RecordSubject, words: readonly string[]): string {
  return join(folderOf(stateDir), `${shortHash(who.name)}-${shortHash(words)}.json`);
}

const ownFileOf = (subject: RecordSubject, { command, folder, settings }: RecordKey): string =>
  fileOf(subject, [...command, ...folder, ...settings]);

/** The server's own record, or else the one that it had in this client and project before its command was edited. */
export function findRecord(subject: RecordSubject, key = recordKeyOf(subject)): StoredRecord | undefined {
  const { stateDir, who } = subject;
  const file = ownFileOf(subject, key);
  const record = readVersioned(file, RECORD_VERSION, RECORD);
  if (record) return { file, record };
  const { records, problems } = readRecords(stateDir, who.name);
  // An earlier release kept one record for a command, whatever its folder and settings.
  const wasShared = ({ file, record }: StoredRecord): boolean =>
    record.settings === undefined &&
    file === fileOf(subject, key.command) &&
    (key.folder.length === 0 || record.seenBy.some(({ project }) => project === who.project));
  const own =
    records.find(({ record }) => seenByOthers(record, who).length < record.seenBy.length) ?? records.find(wasShared);
  if (own || !subject.enforcesPins) return own;
  // A new command, met first in another client or project, must not start the pins afresh.
  if (records.length === 0 && problems[0]) throw new UserError(problems[0].message);
  return records[0];
}

function isNews(earlier: ToolRecord | undefined, record: ToolRecord): boolean {
  const essence = ({ seenAt, seenBy, ...rest }: ToolRecord): string =>
    JSON.stringify([seenAt.slice(0, 10), seenBy.length, rest]);
  return !earlier || essence(earlier) !== essence(record);
}

export function pinnedToolsOf(tools: readonly ToolDefinition[], redactor: Redactor): PinnedTool[] {
  return tools.map((tool) => ({ hash: definitionHash(tool), definition: { ...redactor.data(tool), name: tool.name } }));
}

/** Has the servers of this name take these versions' tools without a warning, whichever of them comes to run. */
export function chooseVersions(stateDir: string, name: string, versions: readonly ChosenVersion[]): void {
  for (const { file, record } of readRecords(stateDir, name).records) {
    const others = (record.chosen ?? []).filter((earlier) => versions.every((one) => one.package !== earlier.package));
    saveRecord({ file, record: { ...record, chosen: [...versions, ...others].slice(0, MAX_CHOSEN) } });
  }
}

/** Remembers a server's whole tool list. `changes` are given once, by the listing that first shows them. */
export function rememberTools(
  subject: RecordSubject,
  tools: readonly ToolDefinition[],
  capabilities: readonly string[],
): { record: ToolRecord; changes?: ToolChanges } {
  const { stateDir, who, launch, redactor } = subject;
  const installed = launch.transport === 'stdio' ? installedPackage(launch, stateDir) : null;
  const listing = {
    view: capabilities.toSorted().join(' '),
    package: installed && `${installed.name}@${installed.version}`,
    tools: pinnedToolsOf(tools, redactor),
  };
  const key = recordKeyOf(subject);
  const file = ownFileOf(subject, key);
  const earlier = findRecord(subject, key);
  const isEdited = earlier !== undefined && earlier.file !== file;
  const record = withListing(earlier?.record, listing, who, subject.enforcesPins);
  record.settings = shortHash(key.settings);
  if (isEdited) record.seenBy = record.seenBy.slice(-1);
  if (isEdited || isNews(earlier?.record, record)) saveRecord({ file, record });
  if (isEdited) leave(earlier, who);

  const changes = changesOf(record);
  const isRepeat = earlier && JSON.stringify(changesOf(earlier.record)) === JSON.stringify(changes);
  return { record, changes: isRepeat ? undefined : changes };
}

function leave({ file, record }: StoredRecord, who: ServerIdentity): void {
  const seenBy = seenByOthers(record, who);
  if (seenBy.length === 0) rmSync(file, { force: true });
  else saveRecord({ file, record: { ...record, seenBy } });
}
