// A package under npx whose folder is damaged, or whose dependencies are not those that it needs.
import { existsSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import parse from 'semver/functions/parse.js';
import intersects from 'semver/ranges/intersects.js';
import validRange from 'semver/ranges/valid.js';
import { stringAt } from '../../core/json.ts';
import { type CachePlan, planLaunch } from '../../packages/npx/plan.ts';
import { readJson } from '../../system/disk.ts';
import type { Candidate } from '../candidate.ts';
import { type Fault, firstMatch } from '../facts/failure.ts';

const NAME = String.raw`(?:@[\w.-]+[\\/])?\w[\w.-]*`;
const MISSING = new RegExp(`Cannot find (?:module|package) '(?!\\w+:)(${NAME})[/']`);
const IN_MODULES = new RegExp(`node_modules[\\\\/](?!.*node_modules)(${NAME})`);
const MISMATCHES = [
  new RegExp(`requested module '(${NAME})[/'].*(?:does not provide an export|is a CommonJS module)`),
  new RegExp(
    `(?:is not defined by "exports"|No "exports" main defined) in \\S*?node_modules[\\\\/](${NAME})[\\\\/]package`,
  ),
  new RegExp(`require\\(\\) of ES Module \\S*?node_modules[\\\\/](${NAME})`),
];
const DAMAGE =
  /Cannot find (?:module|package)|MODULE_NOT_FOUND|SyntaxError|ENOTEMPTY|ENOENT|EJSONPARSE|INVALID_PACKAGE_CONFIG|too short/;
/** Under any other name that no manifest gives, the registry may hold a stranger's package. */
const WELL_KNOWN = [
  '@modelcontextprotocol/sdk',
  'zod',
  'zod-to-json-schema',
  'dotenv',
  'ajv',
  'tslib',
  'express',
  'axios',
];

const manifestOf = ({ folder }: CachePlan, name: string): unknown =>
  readJson(join(folder, 'node_modules', name, 'package.json'));

/** The manifest of the package whose import failed. */
function importer({ said }: Fault, plan: CachePlan): unknown {
  const path = firstMatch(
    said,
    /imported from (.+)/,
    /Require stack:\s+- (.+)/,
    /ES Module \S+ from (.+)/,
    /^(file:.+):\d+$/m,
  );
  return manifestOf(plan, IN_MODULES.exec(path ?? '')?.[1] ?? plan.invocation.request.spec.name);
}

/** Has npx install another package beside the server's. */
function withPackage({ written, program }: Fault, { invocation, copy }: CachePlan, spec: string): Candidate['patch'] {
  const { npmArgs, settings, args: own } = invocation.request;
  const { args } = written;
  if (!copy || (program !== 'npx' && !args.includes('npx'))) return undefined;
  const at = args.length - own.length - 1;
  const start = program === 'npx' ? npmArgs.length : at;
  const named = settings.has('package') ? [args[at] ?? ''] : ['--package', args[at] ?? '', copy.bin.name];
  return { args: [...args.slice(0, start), '--package', spec, ...named, ...args.slice(at + 1)] };
}

function setAside(folder: string): Candidate {
  const apply = async () => {
    const aside = `${folder}.damaged-${Date.now()}`;
    renameSync(folder, aside);
    return async () => {
      rmSync(folder, { recursive: true, force: true });
      renameSync(aside, folder);
    };
  };
  const effect = { description: `Renames ${folder} to ${basename(folder)}.damaged-TIME, beside it.`, apply };
  return { kind: 'damaged-npx-folder', summary: "Set npx's damaged folder aside, so that it installs afresh.", effect };
}

function undeclared(fault: Fault, plan: CachePlan, name: string): Candidate[] {
  const manifest = importer(fault, plan);
  const range = stringAt(manifest, 'peerDependencies', name) ?? stringAt(manifest, 'devDependencies', name);
  if (range === undefined ? !WELL_KNOWN.includes(name) : !validRange(range)) return [];
  const spec = range ? `${name}@${range}` : name;
  const patch = withPackage(fault, plan, spec);
  const summary = `Install ${spec} beside it, which it imports and does not declare.`;
  return patch ? [{ kind: 'undeclared-dependency', summary, patch }] : [];
}

function heldBack(fault: Fault, plan: CachePlan, name: string): Candidate[] {
  const version = parse(stringAt(manifestOf(plan, name), 'version'));
  const declared = stringAt(importer(fault, plan), 'dependencies', name);
  if (!version || declared === undefined) return [];
  const earlier = version.major > 0 ? `${version.major - 1}` : `0.${version.minor - 1}`;
  if (!validRange(earlier) || !validRange(declared) || !intersects(declared, earlier)) return [];
  const patch = withPackage(fault, plan, `${name}@${earlier}`);
  const summary = `Hold ${name} at version ${earlier}, since the package takes any and fails with ${version}.`;
  return patch ? [{ kind: 'unpinned-dependency', summary, patch }] : [];
}

export function npxPackage(fault: Fault): Candidate[] {
  const { said } = fault;
  const plan = planLaunch(fault.launch, fault.machine.stateDir);
  if (!('folder' in plan) || !existsSync(plan.folder)) return [];
  const mismatched = firstMatch(said, ...MISMATCHES)?.replace('\\', '/');
  if (mismatched && plan.copy) return heldBack(fault, plan, mismatched);
  const missing = MISSING.exec(said)?.[1];
  const isDeclared = (name: string): boolean =>
    ['dependencies', 'optionalDependencies'].some(
      (field) => stringAt(importer(fault, plan), field, name) !== undefined,
    );
  // A fresh copy would lack it too.
  if (missing && plan.copy && !isDeclared(missing) && !manifestOf(plan, missing))
    return undeclared(fault, plan, missing);
  const isDamaged = said.includes('_npx') ? DAMAGE.test(said) : !plan.copy && /not found|not recognized/.test(said);
  return isDamaged ? [setAside(plan.folder)] : [];
}
