// What a Python environment holds, told from its files.
import { basename, dirname, join } from 'node:path';
import { projectName } from '../../packages/python.ts';
import { copiesIn } from '../../servers/evidence/programs.ts';
import { readText } from '../../system/disk.ts';
import { existingPaths, namesIn } from '../../system/glob.ts';

interface Requirement {
  name: string;
  /** Such as `>=1.2,<2`. */
  range: string;
  /** It is installed only with an extra. */
  optional: boolean;
}

export interface Distribution {
  name: string;
  version: string;
  modules: string[];
  requires: Requirement[];
}

export const missingModule = (said: string): string | undefined =>
  [...said.matchAll(/No module named '?([A-Za-z_][\w.]*\w)/g)].at(-1)?.[1];

/** The environment or installation that a Python belongs to. */
export function prefixOf(python: string): string {
  return /^(?:bin|Scripts)$/.test(basename(dirname(python))) ? dirname(dirname(python)) : dirname(python);
}

export function pythonIn(prefix: string): string | undefined {
  const folders = [join(prefix, 'bin'), join(prefix, 'Scripts'), prefix];
  return [...copiesIn(folders, 'python'), ...copiesIn(folders, 'python3')][0];
}

export function sitePackages(prefix: string): string[] {
  const patterns = ['lib/python3*/site-packages', 'lib/python3*/dist-packages', 'Lib/site-packages'];
  return patterns.flatMap((pattern) => existingPaths(join(prefix, pattern)));
}

/** Also where it is installed in place, which leaves only a note of where it lies. */
export function holdsModule(folder: string, module: string): boolean {
  const [top = ''] = module.split('.');
  const isIt = new RegExp(`^(?:__editable__\\.|_)?${top}(?:$|\\.(?:py|pth|.*\\.(?:so|pyd))$|-.*\\.pth$)`);
  return namesIn(folder).some((name) => isIt.test(name));
}

function distributionAt(info: string): Distribution | undefined {
  const [headers = ''] = (readText(join(info, 'METADATA')) ?? '').split(/\r?\n\r?\n/, 1);
  const [name, version] = [/^Name: ([\w.-]+)/m, /^Version: (\S+)/m].map((field) => field.exec(headers)?.[1]);
  if (!name || !version) return undefined;
  const requires = [...headers.matchAll(/^Requires-Dist: ([\w.-]+)(?:\[.*?\])?([^;\r\n]*)(.*)/gm)].map(
    ([, other = '', range = '', marker = '']) => ({
      name: projectName(other),
      range: range.replace(/[\s()]/g, ''),
      optional: /\bextra\b/.test(marker),
    }),
  );
  const modules = new Set(readText(join(info, 'RECORD'))?.match(/^\w+(?=\/|\.py,)/gm));
  return { name: projectName(name), version, modules: [...modules], requires };
}

export function distributionsIn(folder: string): Distribution[] {
  return existingPaths(join(folder, '*.dist-info')).flatMap((info) => distributionAt(info) ?? []);
}
