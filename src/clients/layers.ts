import { mergeFields } from '../../plugins/entries/merge.ts';
import { type Slot, slotsOf } from '../../plugins/entries/slots.ts';
import { groupBy } from '../core/group-by.ts';
import { isWithin } from '../system/folders.ts';
import type { Documents } from './documents.ts';
import { type ClientFile, rankOf } from './files.ts';

/** What one file says of a server. */
export interface Layer {
  source: ClientFile;
  slot: Slot;
}

/** Whether a file is read in a project. Null stands for a folder without files of its own. */
export const appliesIn = ({ project: own }: ClientFile, project: string | null): boolean =>
  own === null || (project !== null && isWithin(project, own));

export const mergedValue = (layers: readonly Layer[]): unknown =>
  layers.reduce((value: unknown, { slot }) => mergeFields(value, slot.value), undefined);

/** The entries of a client that merges those of one name field by field. For any other client there are none. */
export class Layers {
  private readonly byName: Map<string, Layer[]>;

  constructor(files: readonly ClientFile[], documents: Documents) {
    const merging = files.filter(({ client, scope }) => client.merges === 'fields' && scope !== 'plugin');
    const depth = ({ project }: ClientFile): number => project?.length ?? 0;
    const layers = merging
      .sort((a, b) => rankOf(a) - rankOf(b) || depth(a) - depth(b))
      .flatMap((source) => {
        const { slots } = slotsOf(source.dialect, documents.read(source.path, source.dialect.format));
        // A later section is another layout, whose entries replace their namesakes whole.
        return slots.filter(({ section }) => section === source.dialect.sections[0]).map((slot) => ({ source, slot }));
      });
    this.byName = groupBy(layers, ({ slot }) => slot.name);
  }

  /** Weakest first. */
  named(name: string): Layer[] {
    return this.byName.get(name) ?? [];
  }

  /** What an entry is laid over, and whether a stronger one is always laid over it in turn. */
  around(source: ClientFile, { name, section }: Slot): { inherited: unknown; isCompletedLater: boolean } {
    const layers = this.named(name).filter((layer) => appliesIn(layer.source, source.project));
    const at = layers.findIndex((layer) => layer.source === source && layer.slot.section === section);
    if (at < 0) return { inherited: undefined, isCompletedLater: false };
    return { inherited: mergedValue(layers.slice(0, at)), isCompletedLater: at < layers.length - 1 };
  }
}
