import validRange from 'semver/ranges/valid.js';
import { parseNpmSpec } from './npm-spec.ts';

/** A server that is not installed: a package with its arguments, or an address. */
export interface PackageTarget {
  kind: 'npm' | 'uvx' | 'url';
  /** Without a version. */
  name: string;
  /** What the installer is asked for. */
  spec: string;
  /** `spec` is a path on this machine. */
  local?: boolean;
  /** Which of the package's commands to run, where that was said. */
  program?: string;
  args: string[];
}

const MAX_SPEC_LENGTH = 300;
const PYTHON_SPEC = /^([a-z\d](?:[\w.-]*[a-z\d])?)(\[[\w.,-]+\])?(?:@([\w.!+-]+)|([=~<>!]=?[\w.*,=~<>!+-]+))?$/i;
/** To npm and uv, such a name is a file. */
const ARCHIVE = /\.(?:tgz|tar|tar\.gz|whl|zip)$/i;

/** A registry name with an optional version, range or tag. An alias, a path or a git address would hide what is run. */
export function npmSpec(spec: string, args: string[] = []): PackageTarget | undefined {
  if (spec.length > MAX_SPEC_LENGTH || ARCHIVE.test(spec)) return undefined;
  const { name, wanted = 'latest' } = parseNpmSpec(spec) ?? {};
  const fromRegistry = /^\w[\w.-]*$/.test(wanted) || validRange(wanted) !== null;
  return name !== undefined && fromRegistry ? { kind: 'npm', name, spec, args } : undefined;
}

/** A Python requirement, or uvx's own `name@version`. */
export function pythonSpec(spec: string, args: string[] = []): PackageTarget | undefined {
  if (spec.length > MAX_SPEC_LENGTH || ARCHIVE.test(spec)) return undefined;
  const [, name] = PYTHON_SPEC.exec(spec) ?? [];
  return name === undefined ? undefined : { kind: 'uvx', name, spec, args };
}
