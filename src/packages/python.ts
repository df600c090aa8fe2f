import { basename, join } from 'node:path';
import { existingPaths } from '../system/glob.ts';

/** A package that is installed in a Python environment. */
interface InstalledDistribution {
  name: string;
  version: string;
  /** Its `.dist-info`. */
  folder: string;
}

/** The one spelling of a Python package's name. */
export const projectName = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '-');

export function packagesIn(root: string): InstalledDistribution[] {
  const installed = ['lib/*', 'Lib'].flatMap((lib) => existingPaths(join(root, lib, 'site-packages/*.dist-info')));
  return installed.map((folder) => {
    const [name = '', version = ''] = basename(folder, '.dist-info').split('-');
    return { name: projectName(name), version, folder };
  });
}
