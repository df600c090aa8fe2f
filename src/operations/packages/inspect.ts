import { redactorFor } from '../../config/secrets-redactor.ts';
import type { FileProblem } from '../../core/client-entries.ts';
import { messageOf } from '../../core/errors.ts';
import { planInspectRun } from '../../inspect/run/plan.ts';
import { type Inspection, savedInspections, saveInspection } from '../../inspect/saved.ts';
import { inspectCommand, labelOf, parseTarget } from '../../inspect/target.ts';
import type { PackageTarget } from '../../packages/spec.ts';
import type { Consent, Context } from '../../servers/context.ts';
import { loadServers } from '../../servers/load.ts';
import { type ConfiguredPackage, configuredPackages } from './configured-packages.ts';
import { type Findings, lookUpPackages } from './discover-packages.ts';

export interface InspectRequest {
  /** An npm name, `uvx:NAME`, a local tarball or folder, a URL, or an npx or uvx command. */
  package: string;
  args?: readonly string[];
  env?: Record<string, string>;
  timeoutMs?: number;
}

/** The answer without the user's consent. */
export interface NotInspected {
  ok: false;
  ran: false;
  package: string;
  consent: Exclude<Consent, 'yes'>;
  warning: string;
  /** For the user to run. */
  command: string;
  /** Null where there is nowhere to look it up, or the user said no. */
  metadata: Findings | null;
}

export type InspectResult = (Inspection & { ran: true }) | NotInspected;

function keep(context: Context, inspection: Inspection, { program }: PackageTarget): void {
  try {
    saveInspection(context.stateDir, inspection, program);
  } catch (error) {
    inspection.warnings.push(`The result was not saved: ${messageOf(error)}`);
  }
}

/** With the user's consent, runs a server that is not installed, reports on it and saves the result. */
export async function inspectPackage(context: Context, request: InspectRequest): Promise<InspectResult> {
  const { env, timeoutMs } = request;
  const target = parseTarget(request.package, request.args ?? [], context);
  const { kind, name, spec, args, local } = target;
  const redactor = redactorFor(context, [{ env, args: [spec, ...args] }]);
  const progress = (message: string): void => context.progress(redactor.text(message));
  const inspectRun = await planInspectRun(context, target);
  const [label, warning] = [redactor.text(labelOf(target)), redactor.text(inspectRun.warning)];

  const consent = await context.confirm(`${warning} Go ahead?`);
  if (consent !== 'yes') {
    const published = consent === 'unavailable' && kind === 'npm' && !local;
    const metadata = published ? await lookUpPackages(context, [spec]) : null;
    const command = redactor.text(inspectCommand(target));
    return { ok: false, ran: false, package: label, consent, warning, command, metadata };
  }

  progress(warning);
  const { signal } = context;
  const { started, version, report } = await inspectRun.run({ redactor, env, timeoutMs, progress, signal });
  const about = redactor.data({ package: label, kind, name, args, version, inspectedAt: new Date().toISOString() });
  const inspection = { ...about, ...report };
  // A mistyped name or a network fault says nothing about the package.
  if (started) keep(context, inspection, target);
  return { ran: true, ...inspection };
}

export interface ComparedPackage {
  package: string;
  usedBy: string[];
  /** Null where it is not inspected. */
  inspection: Inspection | null;
}

export interface Comparison {
  packages: ComparedPackage[];
  problems: FileProblem[];
}

const idOf = ({ kind, name }: Pick<PackageTarget, 'kind' | 'name'>): string => `${kind} ${name}`;

/** A package with a version is inspected only if that version was. */
function covers(inspection: Inspection, target: PackageTarget): boolean {
  const exact = /^(?:@|==)(\d+\.\d+\.\d+\S*)$/.exec(target.spec.slice(target.name.length))?.[1];
  return idOf(inspection) === idOf(target) && (exact === undefined || exact === inspection.version);
}

/** Saved results side by side: those of the named packages, or else all of them and every configured package. */
export async function compareInspections(context: Context, names: readonly string[] = []): Promise<Comparison> {
  const { servers, redactor } = await loadServers(context);
  const { inspections, problems } = savedInspections(context.stateDir);
  const configured = configuredPackages(servers);
  const usersOf = (test: (entry: ConfiguredPackage) => boolean): string[] => [
    ...new Set(configured.filter(test).flatMap(({ usedBy }) => usedBy)),
  ];
  const named = names.map((name) => parseTarget(name, [], context));
  const wanted = named.length > 0 ? named : configured.map(({ target }) => target);

  const inspected = inspections
    .filter((inspection) => named.length === 0 || named.some((target) => covers(inspection, target)))
    .map((inspection) => ({
      package: inspection.package,
      usedBy: usersOf(({ target }) => covers(inspection, target)),
      inspection,
    }));
  const others = wanted
    .filter((target) => !inspections.some((inspection) => covers(inspection, target)))
    .map((missing) => ({
      package: labelOf(missing),
      usedBy: usersOf(({ target }) => labelOf(target) === labelOf(missing)),
      inspection: null,
    }));
  const packages = [...inspected, ...others].sort((a, b) => a.package.localeCompare(b.package, 'en'));
  return redactor.data({ packages, problems });
}
