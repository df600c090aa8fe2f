import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { FileProblem } from '../core/client-entries.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { shortHash } from '../core/hash.ts';
import type { ProbeReport } from '../mcp-client/probe/report.ts';
import type { PackageTarget } from '../packages/spec.ts';
import { readVersioned, writeVersioned } from '../system/versioned-file.ts';

const FORMAT = 1;

/** One look at a package or a URL, redacted. */
export interface Inspection extends ProbeReport {
  /** As `inspect` takes it. */
  package: string;
  kind: PackageTarget['kind'];
  /** Without a version. */
  name: string;
  args: string[];
  version: string | null;
  /** In ISO 8601. */
  inspectedAt: string;
}

const folderOf = (stateDir: string): string => join(stateDir, 'inspections');

/** One file each, so that two inspections at once need no lock. Other arguments may give other tools, and stay apart. */
export function saveInspection(stateDir: string, inspection: Inspection, program: string | undefined): void {
  const key = shortHash([inspection.package, program, inspection.args]);
  writeVersioned(join(folderOf(stateDir), `${key}.json`), FORMAT, { inspection });
}

function readInspection(file: string): Inspection {
  const { inspection } = readVersioned<{ inspection?: Inspection }>(file, FORMAT) ?? {};
  const { package: label, name, inspectedAt, tools, args, tokens } = inspection ?? {};
  const whole =
    [label, name, inspectedAt].every((text) => typeof text === 'string') &&
    [tools, args].every(Array.isArray) &&
    typeof tokens === 'number';
  if (inspection && whole) return inspection;
  throw new UserError(`${file} holds no inspection. Delete it.`);
}

export function savedInspections(stateDir: string): { inspections: Inspection[]; problems: FileProblem[] } {
  const folder = folderOf(stateDir);
  const problems: FileProblem[] = [];
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')) : [];
  const inspections = names.flatMap((name) => {
    const file = join(folder, name);
    try {
      return [readInspection(file)];
    } catch (error) {
      problems.push({ file, message: messageOf(error) });
      return [];
    }
  });
  return { inspections, problems };
}
