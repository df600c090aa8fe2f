import { canonical, nativePath } from '../../system/folders.ts';

/** A project's key in a client's map of projects: as that spells it already, or else as the client would. */
export function projectKeyIn(projects: unknown, project: string): string {
  const known = Object.keys(projects ?? {}).find((spelling) => canonical(nativePath(spelling)) === canonical(project));
  return known ?? (process.platform === 'win32' ? project.replaceAll('\\', '/') : project);
}
