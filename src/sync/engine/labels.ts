import { groupBy } from '../../core/group-by.ts';
import { listFirst } from '../../core/listing.ts';
import { oneLine } from '../../core/text.ts';
import type { Change, ChangeHead, FileRecord } from './ledger.ts';

/** How a change is named to its user. */
export type ChangeName = Required<Pick<ChangeHead, 'action' | 'time' | 'summary'>>;

const MAX_NAMED = 5;

const listed = (items: readonly string[]): string => listFirst([...new Set(items)], MAX_NAMED);

const placeOf = ({ address: { kind, client, file } }: FileRecord): string =>
  kind === 'inventory' ? 'the inventory' : (client ?? file);

/** A change that was given no summary is told by what it did. */
export function nameOfChange({ action, time, summary, files }: Change): ChangeName {
  const deeds = files.flatMap((record) =>
    record.steps.map(({ verb, name }) => ({ verb, name, place: placeOf(record) })),
  );
  const told = [...groupBy(deeds, ({ verb }) => verb)].map(
    ([verb, same]) => `${verb} ${listed(same.map(({ name }) => name))} in ${listed(same.map(({ place }) => place))}`,
  );
  // A lone write to the inventory is entered as an edit before it is known what it does.
  const adds = action === 'edit' && summary === undefined && deeds.every(({ verb }) => verb === 'add');
  return { action: adds ? 'add' : action, time, summary: oneLine(summary ?? told.join('; ')) };
}

export const changeText = ({ action, time, summary }: ChangeName): string => `the ${action} of ${time} (${summary})`;
