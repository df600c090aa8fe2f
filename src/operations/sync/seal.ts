import { shortHash } from '../../core/hash.ts';
import type { ChangeName } from '../../sync/engine/labels.ts';
import type { Plan } from '../../sync/engine/plan.ts';

/** Stands for what a plan changes. Without line numbers and unchanged lines, since clients rewrite other parts of their files all the time. */
export function sealOf({ action, files, undoes }: Plan & { undoes?: ChangeName | null }): string {
  const changedLines = (diff: string): string[] => diff.split('\n').filter((line) => /^[+-]/.test(line));
  return shortHash([action, undoes, files.map(({ file, entries, diff }) => [file, entries, changedLines(diff)])]);
}
