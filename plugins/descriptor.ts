import type { ClientDescriptor, FileRule } from './descriptor-schema.ts';

export type * from './descriptor-schema.ts';
export { descriptorSchema } from './descriptor-schema.ts';

/** How one file writes its servers. */
export type Dialect = Pick<ClientDescriptor, 'format' | 'sections' | 'entry' | 'variables' | 'rejects'>;

/** The client's dialect, with whatever one of its files does differently. */
export function dialectOf(client: ClientDescriptor, rule?: FileRule): Dialect {
  return {
    format: rule?.format ?? client.format,
    sections: rule?.sections ?? client.sections,
    entry: rule?.entry ?? client.entry,
    variables: rule?.variables ?? client.variables,
    rejects: rule?.rejects ?? client.rejects,
  };
}
