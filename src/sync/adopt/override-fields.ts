// The client reads some fields of an override itself, such as `timeout`, so those are copies of the project's.
import { isDeepStrictEqual } from 'node:util';
import type { Dialect } from '../../../plugins/descriptor.ts';
import type { ClientsReading } from '../../clients/discover.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { Declined, type EntryEditor } from '../engine/editor.ts';
import { adoptionOf, isSameFile, type Ledger } from '../engine/ledger.ts';
import type { Verb } from '../engine/plan.ts';
import { withLaunch, withoutLogin } from '../entries/launch-fields.ts';
import { writtenValueOf } from './rehearse.ts';

function clientsFields(dialect: Dialect, entry: unknown): JsonObject {
  const fields = withLaunch(dialect, withoutLogin(entry), {});
  return isObject(fields) ? fields : {};
}

const differing = (one: unknown, other: unknown): string[] =>
  Object.keys({ ...(isObject(one) && one), ...(isObject(other) && other) }).filter(
    (field) => !isDeepStrictEqual(valueAt(one, field), valueAt(other, field)),
  );

/** Each field as `adopt` last wrote it. Undefined where the ledger does not know the override. */
function lastCopied(ledger: Ledger, { target, name, project }: EntryEditor): JsonObject | undefined {
  const { file } = target.address;
  const adoption = adoptionOf(ledger, file, { name, project });
  if (!adoption) return undefined;
  const steps = ledger.history
    .flatMap(({ action, files }) => (action === 'adopt' || action === 'repair' ? files : []))
    .flatMap(({ address, steps }) => (isSameFile(address.file, file) ? steps : []))
    .filter((step) => step.name === name && step.project === project);
  const since = steps.slice(steps.findLastIndex(({ verb }) => verb === 'adopt') + 1);
  return Object.fromEntries(
    [adoption.step, ...since].flatMap(({ before, after }) =>
      differing(before, after).map((field) => [field, valueAt(after, field)]),
    ),
  );
}

/** Brings an override's copies in step with the approved entry that it runs. Undefined where they are. */
export function followProject(
  editor: EntryEditor,
  override: ConfiguredServer,
  reading: ClientsReading,
  ledger: Ledger,
): Verb | undefined {
  const followed = reading.servers.findLast((server) => server.override === override);
  const slot = editor.slot();
  if (!followed?.approved || !slot) return undefined;
  const { dialect } = editor.target;
  const [ours, theirs] = [editor.value(), writtenValueOf(reading, followed)].map((one) => clientsFields(dialect, one));
  const copied = lastCopied(ledger, editor);
  const moved = differing(ours, theirs).filter((field) => !copied || differing(copied, theirs).includes(field));
  const stale = moved.filter((field) => copied && !differing(copied, ours).includes(field));
  const kept = moved.filter((field) => !stale.includes(field));
  const keeps = `Its private entry keeps its own ${kept.join(', ')}, which ${followed.file} has otherwise.`;
  if (stale.length === 0 && kept.length > 0) throw new Declined('note', keeps);
  if (stale.length === 0) return undefined;
  for (const field of stale) {
    const [path, value] = [[...slot.path, field], valueAt(theirs, field)];
    editor.track(value === undefined ? editor.document.remove(path) : editor.document.set(path, value));
  }
  editor.note(`Its private entry follows ${followed.file} in ${stale.join(', ')}.`);
  if (kept.length > 0) editor.note(keeps);
  return 'update';
}
