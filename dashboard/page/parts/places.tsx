import type { VNode } from 'preact';
import type { StatusRow } from '../../../src/operations/supervision/status.ts';
import { counted, folderName } from '../format.ts';

export const placeOf = ({ client, project }: StatusRow): string =>
  [client, project && folderName(project)].filter(Boolean).join(' · ') || 'no client';

/** The clients and projects of several copies of one server. */
export function GroupPlaces({ rows }: { rows: readonly StatusRow[] }): VNode {
  const distinct = (field: 'client' | 'project'): string[] =>
    [...new Set(rows.flatMap((row) => row[field] ?? []))].sort();
  const projects = distinct('project');
  const clients = distinct('client');
  // Several of each would read as if every client ran it in every project.
  const isListed = clients.length < 2 || projects.length < 2;
  const where =
    isListed && (projects.length > 2 ? counted(projects.length, 'project') : projects.map(folderName).join(', '));
  return (
    <span class="places" title={projects.join('\n') || undefined}>
      {[clients.join(', '), where].filter(Boolean).join(' · ') || 'in no client'}
    </span>
  );
}

/** Says why a name stands more than once. */
export function NamesakeTag({ row: { differsIn } }: { row: StatusRow }): VNode | null {
  if (differsIn.length === 0) return null;
  return (
    <span class="tag" title={`Another server has this name. They differ in: ${differsIn.join(', ')}.`}>
      differs in {differsIn[0]?.split('.')[0]}
    </span>
  );
}
