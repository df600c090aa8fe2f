import { runRelay } from '../relay/host/run.ts';
import { report } from './report.ts';

export function runRelayCommand(words: readonly string[]): Promise<void> {
  return runRelay(words).catch(report);
}
