// uv resolves a version's dependencies anew, so going back writes those that worked into the command itself. A file of
// constraints would tie the entry to our state folder, and `--exclude-newer` needs dates that many indexes lack.
import { join } from 'node:path';
import { attempt } from '../core/attempt.ts';
import { shortHash } from '../core/hash.ts';
import { withoutSecrets } from '../core/redaction/redactor.ts';
import { listOf, stored, text } from '../core/schema.ts';
import { platformBoundIn, projectName } from '../packages/python.ts';
import { readVersioned, writeVersioned } from '../system/versioned-file.ts';
import { isUv, type PackageCommand, type PackageLaunch, withOptions, withVersion } from './command.ts';
import { MAX_REMEMBERED, versionsFolder } from './record.ts';
import type { UvEnvironment } from './uv-environment.ts';

const FORMAT = 1;
const OPTION = '--with=';

interface PackageSet {
  version: string;
  requirements: string[];
}

const SETS = stored<{ sets: PackageSet[] }>({
  sets: listOf(stored<PackageSet>({ version: text, requirements: listOf(text) })),
});

/** The option that holds a command's dependencies. Unlike a user's own, its list begins with the server's package. */
export function holdOf(called: PackageCommand, args: readonly string[]): string | undefined {
  const start = `${OPTION}${projectName(called.name)}==`;
  return isUv(called) ? args.slice(0, called.commandAt).find((word) => word.startsWith(start)) : undefined;
}

/** The arguments with another version, whose dependencies are held to `requirements`, or else free. */
export function withRelease(
  called: PackageCommand,
  args: readonly string[],
  version: string,
  requirements: readonly string[] = [],
): string[] {
  const hold = requirements.length > 1 ? [OPTION + requirements.join(',')] : [];
  const words = withOptions(called, withVersion(called, args, version), hold);
  const old = holdOf(called, args);
  return old === undefined ? words : words.toSpliced(args.indexOf(old), 1);
}

/** The package itself comes first. An entry may be synced to another system, which cannot install all that this needs. */
export function requirementsOf({ name }: PackageCommand, { root, requirements }: UvEnvironment): string[] {
  const [own, bound] = [projectName(name), platformBoundIn(root)];
  const nameOf = (requirement: string): string => requirement.split('==')[0] ?? '';
  const others = requirements
    .filter((one) => nameOf(one) !== own)
    .map((one) => (bound.has(nameOf(one)) ? `${one};sys_platform=='${process.platform}'` : one));
  return [...requirements.filter((one) => nameOf(one) === own), ...others];
}

export function isSameSet(known: readonly string[], { requirements }: UvEnvironment): boolean {
  return known.length === requirements.length && known.every((one) => requirements.includes(one.split(';')[0] ?? ''));
}

/** The packages that each version of one uvx command last ran with. Like the version log, it never throws. */
export class PackageSets {
  private readonly file: string;
  private readonly called: PackageCommand;

  constructor({ launch, called, stateDir }: PackageLaunch, server: string) {
    // Other options may mean another index, where the same names are a stranger's.
    const source = withoutSecrets(withRelease(called, launch.args.slice(0, called.commandAt + 1), 'latest'));
    this.file = join(versionsFolder(stateDir), 'packages', `${shortHash([server, source])}.json`);
    this.called = called;
  }

  of(version: string): string[] | undefined {
    return this.read().find((set) => set.version === version)?.requirements;
  }

  served(environment: UvEnvironment): void {
    const known = this.of(environment.version);
    if (!known || !isSameSet(known, environment))
      this.note(environment.version, requirementsOf(this.called, environment));
  }

  note(version: string, requirements: readonly string[]): void {
    const others = this.read().filter((set) => set.version !== version);
    const sets = [{ version, requirements }, ...others].slice(0, MAX_REMEMBERED);
    attempt(() => writeVersioned(this.file, FORMAT, { sets }));
  }

  private read(): PackageSet[] {
    return attempt(() => readVersioned(this.file, FORMAT, SETS))?.sets ?? [];
  }
}
