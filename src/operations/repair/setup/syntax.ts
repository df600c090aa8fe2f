import { type JsonExtra, withoutExtras } from '../../../../plugins/formats/json-extras.ts';
import { Documents } from '../../../clients/documents.ts';
import type { ClientFile } from '../../../clients/files.ts';
import { rejectedExtras, syntaxFaults } from '../../../clients/unloaded.ts';
import { UserError } from '../../../core/errors.ts';
import { firstOf } from '../../../core/listing.ts';
import { count } from '../../../core/text.ts';
import { redactedDiff } from '../../../files/diff.ts';
import { canonical } from '../../../system/folders.ts';
import { changeWholeFile } from '../../sync/one-change.ts';
import type { SetupRepair } from '../setup-repair.ts';
import { keepingComments } from './comments.ts';
import { type IgnoredGroup, isReported, mayChange } from './ignored.ts';
import { checkWritten, reloadStep, sentences } from './outcome.ts';
import { isInScope, type SetupSearch } from './search.ts';

const MAX_LINES_NAMED = 5;

const KINDS = [
  { extra: 'trailing-commas', kind: 'stray-comma', noun: 'stray comma' },
  { extra: 'comments', kind: 'comments', noun: 'comment' },
  { extra: 'bom', kind: 'byte-order-mark', noun: 'byte order mark' },
] as const;

function describe(extras: readonly JsonExtra[]): { kind: string; phrase: string }[] {
  return KINDS.flatMap(({ extra, kind, noun }) => {
    const found = extras.filter((it) => it.kind === extra);
    const lines = [...new Set(found.map(({ line }) => String(line)))];
    const where = `(${lines.length === 1 ? 'line' : 'lines'} ${firstOf(lines, MAX_LINES_NAMED).join(', ')})`;
    const phrase = extra === 'bom' ? `the ${noun}` : `${count(found.length, noun)} ${where}`;
    return found.length > 0 ? { kind, phrase } : [];
  });
}

function repairOf({ context, running }: SetupSearch, file: ClientFile, text: string, names: string[]): SetupRepair {
  const { client, dialect, path } = file;
  const edit = (now = ''): string => withoutExtras(now, rejectedExtras(dialect, now));
  const parts = describe(rejectedExtras(dialect, text));
  const kept = parts.some(({ kind }) => kind === 'comments') ? ', and keep a copy that has the comments' : '';
  return {
    kind: parts[0]?.kind ?? 'stray-comma',
    names,
    client: client.id,
    summary: `Remove ${parts.map(({ phrase }) => phrase).join(' and ')} from ${path}, so that ${client.name} loads it${kept}.`,
    diff: redactedDiff(path, text, edit(text), running.known.redactor),
    async apply() {
      const copy = await keepingComments(context, { file: path, format: 'json' }, async () => {
        checkWritten(await changeWholeFile(context, { file: path, client: client.id, edit }, { write: true }));
        const [left] = syntaxFaults(file, new Documents());
        if (left) throw new UserError(`${path}: ${left.message}`);
      });
      return sentences(copy, reloadStep(client, names));
    },
  };
}

/** Takes out of a strict client's file what keeps it from loading any of it. */
export function syntaxRepairs(search: SetupSearch, ignored: readonly IgnoredGroup[]): SetupRepair[] {
  const repairs = new Map<string, SetupRepair>();
  for (const { files, found, settings } of search.running.known.reading.readings.values()) {
    const { documents } = settings;
    for (const file of files.filter((one) => mayChange(search, one))) {
      if (!syntaxFaults(file, documents).some((fault) => isReported(search, fault))) continue;
      const present = found.flatMap(({ server }) =>
        server.file === file.path && !server.isManager ? server.name : [],
      );
      const coming = ignored.flatMap(({ home, names }) => (home.path === file.path ? names : []));
      const names = [...new Set([...present, ...coming])].filter((name) => isInScope(search, { name }));
      if (search.scope.name !== undefined && names.length === 0) continue;
      repairs.set(canonical(file.path), repairOf(search, file, documents.handEditedText(file.path) ?? '', names));
    }
  }
  return [...repairs.values()];
}
