import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathSchema, type Reversal, reversalSchema } from '../../../plugins/formats/index.ts';
import { type JsonPath, tryParseJson, valueAt } from '../../core/json.ts';
import { MIB } from '../../core/limits.ts';
import { choice, flag, listOf, nullable, optional, type Schema, stored, text, unchecked } from '../../core/schema.ts';
import { canonical } from '../../system/folders.ts';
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
}

export interface FileRecord {
  address: TargetAddress;
  created: boolean;
  steps: LedgerStep[];
  claims: OwnershipChange[];
}

export interface Change {
  id: string;
  action: Action;
  time: string;
  files: FileRecord[];
}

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

const VERSION = 1;
const MAX_CHANGES = 100;
const MAX_HISTORY_BYTES = 4 * MIB;

const addressSchema = stored<TargetAddress>({
  kind: choice('servers', 'api', 'inventory', 'instructions'),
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
  history: listOf(stored<Change>({ id: text, action: choice(...ACTIONS), time: text, files: listOf(recordSchema) })),
});

const claimsFile = (stateDir: string): string => join(stateDir, 'ledger.json');
/** It holds old values, secrets among them, so it lives with the backups. */
const changesFile = (stateDir: string): string => join(stateDir, 'backups', 'changes.json');

/** A damaged file counts as lost, since nothing may stand in the way of releasing. One from a newer version is refused. */
export function readLedger(stateDir: string): { ledger: Ledger; damaged: string[] } {
  const damaged: string[] = [];
  const read = <T extends object>(file: string, schema: Schema<T>): T | undefined => {
    try {
      return readVersioned(file, VERSION, schema);
    } catch (error) {
      if (Number(valueAt(tryParseJson(readFileSync(file, 'utf8')), 'version')) > VERSION) throw error;
      damaged.push(file);
      return undefined;
    }
  };
  const claims = read(claimsFile(stateDir), claimsSchema);
  const changes = read(changesFile(stateDir), changesSchema);
  return { ledger: { claims: [], adoptions: [], history: [], ...claims, ...changes }, damaged };
}

/** Writes whichever of the two files differs from the `old` ledger. */
export function writeLedger(stateDir: string, { claims, adoptions, history }: Ledger, old: Ledger): void {
  const differs = (a: unknown, b: unknown): boolean => a !== b && JSON.stringify(a) !== JSON.stringify(b);
  if (differs(claims, old.claims)) writeVersioned(claimsFile(stateDir), VERSION, { claims });
  if (differs(history, old.history) || differs(adoptions, old.adoptions)) {
    writeVersioned(changesFile(stateDir), VERSION, { adoptions, history });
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

function withFile(history: Change[], change: Omit<Change, 'files'>, record: FileRecord): Change[] {
  const last = history.at(-1);
  if (last?.id === change.id) return history.with(-1, { ...last, files: [...last.files, record] });
  return [...trimmed(history), { ...change, files: [record] }];
}

function withoutLastFile(history: Change[], { file }: TargetAddress): Change[] {
  const last = history.at(-1);
  const files = last?.files.filter(({ address }) => address.file !== file) ?? [];
  return [...history.slice(0, -1), ...(last && files.length > 0 ? [{ ...last, files }] : [])];
}

/**
 * The ledger with one file's change in it. It is written once before the file and once it has `landed`,
 * and the first form is true of the old file and of the new, so a crash between them needs no repair.
 */
export function recorded(ledger: Ledger, change: Omit<Change, 'files'>, record: FileRecord, landed: boolean): Ledger {
  const { address, steps, claims } = record;
  const next = { ...ledger, claims: withClaims(ledger.claims, claims, landed) };
  if (change.action === 'undo') return landed ? { ...next, history: withoutLastFile(next.history, address) } : next;
  if (steps.length === 0) return next;
  return { ...next, adoptions: withAdoptions(next.adoptions, record), history: withFile(next.history, change, record) };
}
