import { join } from 'node:path';
import type { FileProblem } from '../core/client-entries.ts';
import { shortHash } from '../core/hash.ts';
import { choice, flag, listOf, nullable, number, stored, text, unchecked } from '../core/schema.ts';
import type { ProbeReport } from '../mcp-client/probe/report.ts';
import type { PackageTarget } from '../packages/spec.ts';
import { readVersionedFolder, writeVersioned } from '../system/versioned-file.ts';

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

const SAVED = stored({
  inspection: stored<Inspection>({
    package: text,
    kind: choice('npm', 'uvx', 'url'),
    name: text,
    args: listOf(text),
    version: nullable(text),
    inspectedAt: text,
    ok: flag,
    protocolVersion: nullable(text),
    serverInfo: unchecked(),
    tools: listOf(stored({ name: text, tokens: number, description: text })),
    tokens: number,
    prompts: listOf(unchecked()),
    resources: listOf(unchecked()),
    startMs: nullable(number),
    memoryBytes: nullable(number),
    strayLines: number,
    straySample: listOf(text),
    toolProblems: listOf(unchecked()),
    warnings: listOf(text),
    stderr: text,
    diagnosis: unchecked(),
  }),
});

const folderOf = (stateDir: string): string => join(stateDir, 'inspections');

/** One file each, so that two inspections at once need no lock. Other arguments may give other tools, and stay apart. */
export function saveInspection(stateDir: string, inspection: Inspection, program: string | undefined): void {
  const key = shortHash([inspection.package, program, inspection.args]);
  writeVersioned(join(folderOf(stateDir), `${key}.json`), FORMAT, { inspection });
}

export function savedInspections(stateDir: string): { inspections: Inspection[]; problems: FileProblem[] } {
  const { records, problems } = readVersionedFolder(folderOf(stateDir), FORMAT, SAVED);
  return { inspections: records.map(({ record }) => record.inspection), problems };
}
