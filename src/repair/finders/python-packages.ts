// A package under uv whose dependencies are not those that it was written for.
import { join } from 'node:path';
import coerce from 'semver/functions/coerce.js';
import { MASK } from '../../core/redaction/redactor.ts';
import { projectName } from '../../packages/python.ts';
import { readText, statOf } from '../../system/disk.ts';
import { existingPaths } from '../../system/glob.ts';
import type { Candidate } from '../candidate.ts';
import { type Fault, firstMatch } from '../facts/failure.ts';
import { type Distribution, distributionsIn, missingModule } from '../facts/python.ts';

const MAX_OFFERED = 3;
const FRAME = /File "([^"\n]+[\\/]site-packages)[\\/]((\w+)[^"\n]*)"/g;
const API_CHANGED = /\b(?:ImportError|ModuleNotFoundError|AttributeError|TypeError|Pydantic\w+Error)\b/;
/** A module's name is not its package's, and under a guessed one the index may hold a stranger's. */
const WELL_KNOWN = new Map([
  ...`mcp fastmcp httpx requests aiohttp anyio pydantic pydantic_settings typing_extensions click typer rich uvicorn
    starlette fastapi packaging numpy pandas psutil pytz tzdata six jinja2 lxml`
    .split(/\s+/)
    .map((module) => [module, projectName(module)] as const),
  ...Object.entries({ yaml: 'pyyaml', dotenv: 'python-dotenv', dateutil: 'python-dateutil', bs4: 'beautifulsoup4' }),
  ...Object.entries({ PIL: 'pillow', jwt: 'pyjwt', pkg_resources: 'setuptools<81', distutils: 'setuptools' }),
]);

/** Where `--with` goes. */
function optionsStart({ program, launch: { args } }: Fault): number | undefined {
  if (program === 'uvx') return 0;
  return program === 'uv' && args.includes('run') ? args.indexOf('run') + 1 : undefined;
}

/** The folder of a traceback's frame. uv gives environments random names, which the redactor may have hidden. */
function siteFolder(shown: string, file: string): string | undefined {
  const folders = existingPaths(shown.replaceAll(MASK, '*')).filter((folder) => statOf(join(folder, file)));
  return folders.sort((a, b) => (statOf(b)?.ctimeMs ?? 0) - (statOf(a)?.ctimeMs ?? 0))[0];
}

/** The bounds below the installed version that every package's own requirement allows, the likeliest first. */
function boundsBelow({ name, version }: Distribution, all: readonly Distribution[]): string[] {
  const { major = 0, minor = 0 } = coerce(version) ?? {};
  const ranges = all.flatMap(({ requires }) => requires.filter((each) => each.name === name && !each.optional));
  const floors = ranges.flatMap(({ range }) => [...range.matchAll(/(?:>=?|[=~]=)([\d.]+)/g)]);
  const isAllowed = (bound: string): boolean =>
    floors.every(([, floor]) => coerce(floor)?.compare(coerce(bound) ?? '') === -1);
  return [...(major > 0 ? [`${major}`] : []), ...(minor > 0 ? [`${major}.${minor}`] : [])].filter(isAllowed);
}

/** The module that the error names, or else those in which it arose and which the failing file imports. */
function suspectModules(said: string, frames: readonly string[], source: string): string[] {
  const named = firstMatch(said, /cannot import name '\w+' from '(\w+)/, /module '(\w+)[\w.]*' has no attribute/);
  const module = missingModule(said)?.split('.')[0] ?? named;
  if (module) return [module];
  const imported = [...source.matchAll(/^\s*(?:from|import) (\w+)(.*)/gm)];
  const subject = firstMatch(said, /'(\w+)' object has no attribute/, /TypeError: (\w+)[.(]/);
  const bringing = imported.filter(([, , names]) => subject && names?.includes(subject));
  return [...bringing.map(([, name = '']) => name), ...frames.toReversed(), ...imported.map(([, name = '']) => name)];
}

export function uvPackage(fault: Fault): Candidate[] {
  const { said, written, launch } = fault;
  const start = optionsStart(fault);
  if (start === undefined || !API_CHANGED.test(said)) return [];
  const adding = (kind: string, requirement: string, summary: string): Candidate[] =>
    launch.args.includes(requirement)
      ? []
      : [{ kind, summary, patch: { args: written.args.toSpliced(start, 0, '--with', requirement) } }];
  const frames = [...said.matchAll(FRAME)];
  const [, shown = '', file = ''] = frames.at(-1) ?? [];
  const folder = shown && siteFolder(shown, file);
  const installed = folder ? distributionsIn(folder) : [];
  const ownerOf = (module?: string): Distribution | undefined =>
    installed.find(({ modules }) => module !== undefined && modules.includes(module));

  const [missing, submodule] = missingModule(said)?.split('.') ?? [];
  if (missing && !submodule) {
    const optional = ownerOf(frames.at(-1)?.[3])?.requires.find(({ name }) => name === projectName(missing));
    const requirement = optional ? optional.name + optional.range : WELL_KNOWN.get(missing);
    const summary = `Install ${requirement} beside it, which it imports and does not declare.`;
    return requirement ? adding('undeclared-dependency', requirement, summary) : [];
  }
  const source = (folder && readText(join(folder, file))) || '';
  const modules = suspectModules(
    said,
    frames.map(([, , , module = '']) => module),
    source,
  );
  // The server's own package is no dependency, and what the entry bounds itself was the user's choice.
  const isOpen = ({ name }: Distribution): boolean =>
    installed.some(({ requires }) => requires.some((each) => each.name === name)) &&
    !launch.args.some((arg) => /[<=@]/.test(arg) && projectName(arg.split(/[[<>=~@]/)[0] ?? '') === name);
  const suspects = [...new Set(modules.flatMap((module) => ownerOf(module) ?? []))].filter(isOpen);
  const candidates = suspects.flatMap((suspect) =>
    boundsBelow(suspect, installed).flatMap((bound) => {
      const summary = `Hold ${suspect.name} below version ${bound}, since the server fails with ${suspect.version}.`;
      return adding('unpinned-dependency', `${suspect.name}<${bound}`, summary);
    }),
  );
  return candidates.slice(0, MAX_OFFERED);
}
