import { runRelay } from '../relay/host/run.ts';
import { report } from './report.ts';

export function runRelayCommand(argv: readonly string[]): Promise<void> {
  return runRelay(argv).catch(report);
}
