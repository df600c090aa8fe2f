import { type JsonPath, stringAt, valueAt } from '../../src/core/json.ts';
import type { Dialect, Section } from '../descriptor.ts';
import type { Collections, ExcerptQuery } from '../formats/index.ts';
import { CORDIS_ID_PREFIX } from './slots.ts';

const hasRows = ({ sections }: Dialect): boolean => sections.some(({ layout }) => layout === 'cordis');

const pathOf = ({ key, layout }: Section): readonly string[] =>
  layout === 'cordis' ? [...key, '<project>', 'insert'] : key;

/** DeepSeek Harness's rows patch one another by id, and any of them may name the server. */
function rowLabels(row: unknown): (string | undefined)[] {
  return Array.isArray(valueAt(row, 'insert')) ? [] : [stringAt(row, 'id'), stringAt(row, 'config', 'serverName')];
}

/** Where a file keeps its servers, for taking it apart. */
export function collectionsOf(dialect: Dialect): Collections {
  const { sections, entry } = dialect;
  return {
    paths: sections.map(pathOf),
    labelsOf: (item) =>
      (hasRows(dialect) ? rowLabels(item) : [stringAt(item, entry.nameField ?? 'name')]).flatMap(
        (label) => label ?? [],
      ),
  };
}

/** What the member beside the one at `path` is known by. An excerpt needs it for putting that one back. */
export function neighbourOf(dialect: Dialect, document: unknown, path: JsonPath): string[] {
  const [step, parent] = [path.at(-1), valueAt(document, ...path.slice(0, -1))];
  if (typeof step !== 'number') {
    const names = Object.keys(parent ?? {});
    return names.slice(names.indexOf(step ?? '') + 1).slice(0, 1);
  }
  const item = valueAt(parent, step + 1) ?? valueAt(parent, step - 1);
  return collectionsOf(dialect).labelsOf(valueAt(item, 'insert', 0) ?? item);
}

/** What an excerpt must hold for these servers to be read and edited in it. */
export function desiredFor(dialect: Dialect, names: readonly string[], project: string | null = null): ExcerptQuery {
  const { sections } = dialect;
  const paths = sections.flatMap((section) => {
    const key = section.key.map((step) => (step === '<project>' ? (project ?? '') : step));
    return names.map((name) => [...pathOf({ ...section, key }), name]);
  });
  if (hasRows(dialect)) return { paths, labels: names.flatMap((name) => [name, CORDIS_ID_PREFIX + name]) };
  return { paths, labels: sections.some(({ layout }) => layout === 'list') ? names : [] };
}
