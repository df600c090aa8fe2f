import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathSchema, type Reversal, reversalSchema } from '../../../plugins/formats/index.ts';
import { type JsonPath, tryParseJson, valueAt } from '../../core/json.ts';
import { MIB } from '../../core/limits.ts';
import { choice, flag, listOf, nullable, optional, type Schema, stored, text, unchecked } from '../../core/schema.ts';
import { canonical } from '../../system/folders.ts';
import { rename } from '../../system/replace.ts';
import { readVersioned, writeVersioned } from '../../system/versioned-file.ts';
import { ACTIONS, type Action, VERBS, type Verb } from './plan.ts';
import type { TargetAddress } from './target.ts';

/** Says that an entry is ours for as long as it has one of these fingerprints. */
export interface Ownership {
  address: TargetAddress;
  name: string;
  /** Two while a write is under way, since a crash may leave either. */
  fingerprints: string[];
  /** We wrote its tool lists too. */
  tools: boolean;
}

export interface OwnershipChange {
  before?: Ownership;
  after?: Ownership;
}

export interface RecordedEdit {
  reversal: Reversal;
  /** A hash of the value that the edit left at its path. */
  left: string;
}

/** What became of one entry. Undefined stands for no entry. */
export interface LedgerStep {
  name: string;
  project: string | null;
  verb: Verb;
  before?: unknown;
  after?: unknown;
  /** Where it was left, which the paths of its edits go by. */
  path?: JsonPath;
  /** Marks a step of an earlier release, whose offsets and indexes may count from the entry's neighbours. */
  beside?: string[];
  edits: RecordedEdit[];
  /** The secrets whose values were in the entry, and stand there as references since they went to the keychain. */
  secrets?: string[];
}

export interface FileRecord {
  address: TargetAddress;
  created: boolean;
  steps: LedgerStep[];
  claims: OwnershipChange[];
}

export interface ChangeHead {
  id: string;
  action: Action;
  time: string;
  summary?: string;
}

export interface Change extends ChangeHead {
  /** Oldest first. A file may appear more than once. */
  files: FileRecord[];
  /** An undo has failed on these files. */
  stalled?: boolean;
}

/** Some of a change's records. */
export type ChangePart = Pick<Change, 'id' | 'files'>;

export interface Adoption {
  address: TargetAddress;
  step: LedgerStep;
}

export interface Ledger {
  claims: Ownership[];
  adoptions: Adoption[];
  /** Oldest first. */
  history: Change[];
}

const CLAIMS_VERSION = 1;
/** Version 1 is the same, with fewer actions and kinds of target. */
const CHANGES_VERSION = 2;
const MAX_CHANGES = 100;
const MAX_HISTORY_BYTES = 4 * MIB;

const addressSchema = stored<TargetAddress>({
  kind: choice('servers', 'api', 'inventory', 'instructions', 'text'),
  client: nullable(text),
  file: text,
  rule: optional(text),
});
const ownershipSchema = stored<Ownership>({
  address: addressSchema,
  name: text,
  fingerprints: listOf(text),
  tools: flag,
});
const stepSchema = stored<LedgerStep>({
  name: text,
  project: nullable(text),
  verb: choice(...VERBS),
  before: unchecked(),
  after: unchecked(),
  path: optional(pathSchema),
  beside: optional(listOf(text)),
  secrets: optional(listOf(text)),
  edits: listOf(stored({ reversal: reversalSchema, left: text })),
});
const recordSchema = stored<FileRecord>({
  address: addressSchema,
  created: flag,
  steps: listOf(stepSchema),
  claims: listOf(stored<OwnershipChange>({ before: optional(ownershipSchema), after: optional(ownershipSchema) })),
});
const claimsSchema = stored<Pick<Ledger, 'claims'>>({ claims: listOf(ownershipSchema) });
const changesSchema = stored<Omit<Ledger, 'claims'>>({
  adoptions: listOf(stored({ address: addressSchema, step: stepSchema })),
  history: listOf(
    stored<Change>({
      id: text,
      action: choice(...ACTIONS),
      time: text,
      summary: optional(text),
      stalled: optional(flag),
      files: listOf(recordSchema),
    }),
  ),
});

export const claimsFile = (stateDir: string): string => join(stateDir, 'ledger.json');
/** It holds old values, secrets among them, so it lives with the backups. */
const changesFile = (stateDir: string): string => join(stateDir, 'backups', 'changes.json');

/** A damaged file counts as lost, since nothing may stand in the way of releasing. One from a newer version is refused. */
export function readLedger(stateDir: string): { ledger: Ledger; damaged: string[] } {
  const damaged: string[] = [];
  const read = <T extends object>(file: string, version: number, schema: Schema<T>): T | undefined => {
    try {
      return readVersioned(file, version, schema, 1);
    } catch (error) {
      if (Number(valueAt(tryParseJson(readFileSync(file, 'utf8')), 'version')) > version) throw error;
      damaged.push(file);
      return undefined;
    }
  };
  const claims = read(claimsFile(stateDir), CLAIMS_VERSION, claimsSchema);
  const changes = read(changesFile(stateDir), CHANGES_VERSION, changesSchema);
  return { ledger: { claims: [], adoptions: [], history: [], ...claims, ...changes }, damaged };
}

/** For a writer, which must not write over a damaged file. */
export function openLedger(stateDir: string): ReturnType<typeof readLedger> {
  const reading = readLedger(stateDir);
  for (const file of reading.damaged) rename(file, `${file}.damaged`);
  return reading;
}

/** Writes whichever of the two files differs from the `old` ledger. */
export function writeLedger(stateDir: string, { claims, adoptions, history }: Ledger, old: Ledger): void {
  const differs = (a: unknown, b: unknown): boolean => a !== b && JSON.stringify(a) !== JSON.stringify(b);
  if (differs(claims, old.claims)) writeVersioned(claimsFile(stateDir), CLAIMS_VERSION, { claims });
  if (differs(history, old.history) || differs(adoptions, old.adoptions)) {
    writeVersioned(changesFile(stateDir), CHANGES_VERSION, { adoptions, history });
  }
}

/** Clients may share one file through a link. */
export const isSameFile = (a: string, b: string): boolean => a === b || canonical(a) === canonical(b);

export function ownershipOf({ claims }: Ledger, file: string, name: string): Ownership | undefined {
  const found = claims.filter((claim) => claim.name === name && isSameFile(claim.address.file, file));
  const [first] = found;
  return found.length > 1 && first ? { ...first, fingerprints: found.flatMap((claim) => claim.fingerprints) } : first;
}

type Entry = Pick<LedgerStep, 'name' | 'project'>;

export function adoptionOf({ adoptions }: Ledger, file: string, { name, project }: Entry): Adoption | undefined {
  return adoptions.find(
    ({ address, step }) => step.name === name && step.project === project && isSameFile(address.file, file),
  );
}

const keyOf = ({ file }: TargetAddress, name: string, project: string | null = null): string =>
  JSON.stringify([file, name, project]);

function withClaims(claims: Ownership[], changes: readonly OwnershipChange[], landed: boolean): Ownership[] {
  if (changes.length === 0) return claims;
  const realPaths = new Map<string, string>();
  const claimKey = ({ address, name }: Ownership): string => {
    const file = realPaths.get(address.file) ?? canonical(address.file);
    realPaths.set(address.file, file);
    return keyOf({ ...address, file }, name);
  };
  const byEntry = new Map(claims.map((claim) => [claimKey(claim), claim]));
  for (const { before, after } of changes) {
    const subject = after ?? before;
    if (!subject) continue;
    const key = claimKey(subject);
    const either = { ...subject, fingerprints: [before, after].flatMap((claim) => claim?.fingerprints ?? []) };
    const claim = landed ? after : either;
    if (claim) byEntry.set(key, claim);
    else byEntry.delete(key);
  }
  return [...byEntry.values()];
}

function withAdoptions(adoptions: Adoption[], { address, steps }: FileRecord): Adoption[] {
  const all = [...adoptions, ...steps.flatMap((step) => (step.verb === 'adopt' ? [{ address, step }] : []))];
  if (all.length === adoptions.length) return adoptions;
  return [...new Map(all.map((one) => [keyOf(one.address, one.step.name, one.step.project), one])).values()];
}

/** The newest changes that leave room for one more. */
function trimmed(history: Change[]): Change[] {
  let bytes = 0;
  const tooOld = history.findLastIndex((change) => {
    bytes += JSON.stringify(change).length;
    return bytes > MAX_HISTORY_BYTES;
  });
  return history.slice(tooOld + 1).slice(1 - MAX_CHANGES);
}

export function newChange(label: Pick<ChangeHead, 'action' | 'summary'>): ChangeHead {
  return { id: randomUUID(), time: new Date().toISOString(), ...label };
}

/** Another command may have written between two files of one change, which then becomes the latest again. */
function withFile(history: Change[], head: ChangeHead, record: FileRecord): Change[] {
  const begun = history.find(({ id }) => id === head.id);
  const others = begun ? history.filter((change) => change !== begun) : trimmed(history);
  return [...others, { ...head, files: [...(begun?.files ?? []), record] }];
}

/** The ledger with a change that wrote nothing which can be restored. */
export function withFinalChange(ledger: Ledger, head: ChangeHead): Ledger {
  return { ...ledger, history: [...trimmed(ledger.history), { ...head, files: [] }] };
}

function withoutPart(history: Change[], part: ChangePart): Change[] {
  return history.flatMap((change) => {
    if (change.id !== part.id) return change;
    const kept = change.files.map((record) => JSON.stringify(record));
    const gone = part.files.map((record) => {
      const index = kept.lastIndexOf(JSON.stringify(record));
      kept[index] = '';
      return index;
    });
    const files = change.files.filter((_record, index) => !gone.includes(index));
    return files.length > 0 ? { ...change, files } : [];
  });
}

/**
 * The ledger with one file's change in it. It is written once before the file and once it has `landed`,
 * and the first form is true of the old file and of the new, so a crash between them needs no repair.
 */
export function recorded(ledger: Ledger, head: ChangeHead, record: FileRecord, landed: boolean): Ledger {
  const next = { ...ledger, claims: withClaims(ledger.claims, record.claims, landed) };
  if (record.steps.length === 0) return next;
  return { ...next, adoptions: withAdoptions(next.adoptions, record), history: withFile(next.history, head, record) };
}

/** The same for an edit that takes back part of a change. */
export function undone(ledger: Ledger, part: ChangePart, claims: OwnershipChange[], landed: boolean): Ledger {
  const history = landed ? withoutPart(ledger.history, part) : ledger.history;
  return { ...ledger, claims: withClaims(ledger.claims, claims, landed), history };
}
