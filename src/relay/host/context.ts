import type { Redactor } from '../../core/redaction/redactor.ts';
import type { RunArguments } from '../../core/run-arguments.ts';
import type { ServerIdentity } from '../../core/servers.ts';
import type { EventWriter } from '../../store/writer.ts';
import type { LaunchSource } from './launch-source.ts';
import type { Workload } from './workload.ts';

/** What the parts of one relay's host share. */
export interface HostContext {
  id: string;
  run: RunArguments;
  stateDir: string;
  project: string;
  target: LaunchSource;
  redactor: Redactor;
  writer: EventWriter;
  identity(): ServerIdentity;
  workload(): Workload;
  warn(problem: string): void;
}
