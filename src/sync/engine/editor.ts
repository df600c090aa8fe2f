import { isDeepStrictEqual } from 'node:util';
import { readEntries, readSlots, type ScopedEntry } from '../../../plugins/entries/read.ts';
import { type Slot, slotsOf } from '../../../plugins/entries/slots.ts';
import { placeEntry, removalPaths } from '../../../plugins/entries/write.ts';
import { type ConfigDocument, openDocument, type Reversal } from '../../../plugins/formats/index.ts';
import type { ClientEntry } from '../../core/client-entries.ts';
import { UserError } from '../../core/errors.ts';
import { shortHash } from '../../core/hash.ts';
import { type JsonObject, type JsonPath, valueAt } from '../../core/json.ts';
import { adviceOf, Blocked, type Way } from '../../core/ways.ts';
import type { LedgerStep, OwnershipChange, RecordedEdit } from './ledger.ts';
import { type Notice, type NoticeKind, notice, type Remark, type Verb } from './plan.ts';
import type { TargetFormat } from './target.ts';

/** Leaves one entry as it is, and says why. */
export class Declined extends Blocked {
  constructor(
    readonly kind: NoticeKind,
    message: string,
    ...ways: Way[]
  ) {
    super(message, ...ways);
  }
}

export const hashAt = ({ value }: ConfigDocument, path: JsonPath): string => shortHash([valueAt(value, ...path)]);

/** One entry of an open document, found by name so that its place may shift. It remembers how to take its edits back. */
export class EntryEditor {
  readonly name: string;
  /** For a section that belongs to one project, as Claude Code's local scope does. */
  readonly project: string | null;
  readonly edits: RecordedEdit[] = [];
  readonly claims: OwnershipChange[] = [];
  readonly remarks: Remark[] = [];
  private found: { root: unknown; slots: Slot[] } | undefined;

  constructor(
    readonly target: TargetFormat,
    readonly document: ConfigDocument,
    { name, project = null }: Omit<Task, 'run'>,
  ) {
    this.name = name;
    this.project = project;
  }

  private get slots(): Slot[] {
    const root = this.document.value;
    if (!this.found || this.found.root !== root) this.found = { root, ...slotsOf(this.target.dialect, root, this) };
    return this.found.slots;
  }

  /** Of several with this name, the one that `entry` reads. */
  slot(): Slot | undefined {
    const { slots } = this;
    const read = slots.length > 1 ? this.entry()?.location.entry : undefined;
    return slots.find(({ path }) => isDeepStrictEqual(path, read)) ?? slots.at(-1);
  }

  /** Undefined also where the name is taken by something that is no server. */
  entry(): ClientEntry | undefined {
    return readSlots(this.target.dialect, this.slots).entries.at(-1);
  }

  value(): unknown {
    const slot = this.slot();
    return slot && valueAt(this.document.value, ...slot.path);
  }

  /** Takes what an edit of the document returned. */
  track(reversal: Reversal): void {
    this.edits.push({ reversal, left: hashAt(this.document, reversal.path) });
  }

  /** Gives the entry this value, or removes it for undefined. */
  put(value: unknown): void {
    const { document, name } = this;
    const { dialect } = this.target;
    const existing = this.slot();
    if (value !== undefined) {
      const placed = existing ?? placeEntry(dialect, document.value, name, value as JsonObject);
      this.track(document.set(placed.path, existing ? value : placed.value));
    } else if (existing) {
      for (const path of removalPaths(document.value, existing)) this.track(document.remove(path));
    }
  }

  note(message: string, ...ways: Way[]): void {
    this.remarks.push({ kind: 'note', message, ways });
  }
}

/** Work on one entry. `run` says what it did, or throws a UserError, which leaves the entry as it was. */
export interface Task {
  name: string;
  project?: string | null;
  run(editor: EntryEditor): Verb;
}

/** What an edit made of a target's text. */
export interface Outcome {
  text: string | undefined;
  steps: LedgerStep[];
  claims: OwnershipChange[];
  notices: Notice[];
}

type Effects = Omit<Outcome, 'text'>;

function runTask(target: TargetFormat, document: ConfigDocument, task: Task): Effects {
  const editor = new EntryEditor(target, document, task);
  const { name, project, edits, claims, remarks } = editor;
  const noticeOf = ({ kind, message, ways = [] }: Remark): Notice =>
    notice(kind, message, { ...target.address, name }, ...ways);
  const [before, original] = [editor.value(), document.value];
  try {
    const verb = document.atomically(() => task.run(editor));
    const step = { name, project, verb, before, after: editor.value(), path: editor.slot()?.path, edits };
    return { steps: document.value === original ? [] : [step], claims, notices: remarks.map(noticeOf) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const kind = error instanceof Declined ? error.kind : 'refused';
    return { steps: [], claims: [], notices: [noticeOf({ kind, ...adviceOf(error) })] };
  }
}

/** Runs tasks on a target's text, each wholly or not at all. Where none changes anything, a missing file stays missing. */
export function editEntries(
  target: TargetFormat,
  text: string | undefined,
  tasksFor: (entries: ScopedEntry[], root: unknown) => Task[],
): Outcome {
  const document = openDocument(target.dialect.format, text ?? '');
  if (document.value === undefined) {
    for (const [key, value] of Object.entries(target.client.skeleton)) document.set([key], value);
  }
  const tasks = tasksFor(readEntries(target.dialect, document.value).entries, document.value);
  const effects = document.editEach(tasks, (task) => runTask(target, document, task));
  const steps = effects.flatMap((effect) => effect.steps);
  return {
    text: steps.length === 0 ? text : document.text,
    steps,
    claims: effects.flatMap(({ claims }) => claims),
    notices: effects.flatMap(({ notices }) => notices),
  };
}
