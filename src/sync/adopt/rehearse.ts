import { openDocument } from '../../../plugins/formats/index.ts';
import { nested } from '../../../plugins/formats/values.ts';
import type { ClientsReading } from '../../clients/discover.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { type JsonPath, valueAt } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import { EntryEditor, type Task } from '../engine/editor.ts';
import type { TargetFormat } from '../engine/target.ts';
import type { Safeguards } from '../safeguards/safeguards.ts';
import { adoptEntry } from './adopt.ts';

/** An entry as its file has it. */
export function writtenValueOf({ readings }: ClientsReading, server: ConfiguredServer): unknown {
  const { settings, found = [] } = readings.get(server.client) ?? {};
  const format = found.find((one) => one.server === server)?.source.dialect.format;
  return format && valueAt(settings?.documents.read(server.file, format), ...server.location.entry);
}

interface Rehearsed extends Omit<Task, 'run'> {
  /** Where it would stand in the file. Only a path of keys can be rehearsed. */
  path: JsonPath;
  value: unknown;
}

/** Adopts a copy of an entry in a document of its own. Returns the notes, and throws what `adopt` would decline with. */
export function rehearseAdoption(
  machine: Machine,
  safeguards: Safeguards,
  target: TargetFormat,
  { name, project, path, value }: Rehearsed,
): string[] {
  const document = openDocument('json', JSON.stringify(nested(path.map(String), value)));
  const editor = new EntryEditor(target, document, { name, project });
  const run: Task['run'] = () => {
    adoptEntry(machine, editor);
    return 'adopt';
  };
  safeguards.guard({ name, project, run }).run(editor);
  return editor.remarks.map(({ message }) => message);
}
