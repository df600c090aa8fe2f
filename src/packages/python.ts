import { basename, join } from 'node:path';
import { attempt } from '../core/attempt.ts';
import { readText } from '../system/disk.ts';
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

const FOR_A_PLATFORM = /^Requires-Dist: *([\w.-]+).*;.*\b(?:sys_platform|platform_system|os_name)\b/gm;

/** The names that some package of an environment asks for only on certain systems. */
export function platformBoundIn(root: string): Set<string> {
  const texts = packagesIn(root).map(({ folder }) => attempt(() => readText(join(folder, 'METADATA'))) ?? '');
  return new Set(texts.flatMap((text) => [...text.matchAll(FOR_A_PLATFORM)].map(([, name = '']) => projectName(name))));
}
