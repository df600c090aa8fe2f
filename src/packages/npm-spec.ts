/** A package on an npm registry, as it was asked for. */
export interface NpmSpec {
  raw: string;
  name: string;
  /** A version, a range or a tag. Undefined where only the name was given. */
  wanted: string | undefined;
  pinned: boolean;
}

const SPEC = /^((?:@[\w~-][\w.~-]*\/[\w~-]|[a-z\d])[\w.~-]*)(?:@([\w^~<>=*][\w.^~<>=*|+ -]*))?$/i;
const TARBALL = /\.(?:tgz|tar|tar\.gz)$/i;
const EXACT_VERSION = /^\d+\.\d+\.\d+(?:-[\w.-]+)?$/;

/** Undefined for an alias, a path or a git address. It leaves ranges unchecked, as an idle relay does not load semver. */
export function parseNpmSpec(raw: string): NpmSpec | undefined {
  const [, name, wanted] = SPEC.exec(raw) ?? [];
  if (!name || TARBALL.test(raw)) return undefined;
  return { raw, name, wanted, pinned: EXACT_VERSION.test(wanted ?? '') };
}
