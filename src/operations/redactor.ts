import { secretsProblems } from '../config/secrets.ts';
import { redactorFor as build } from '../config/secrets-redactor.ts';
import type { FileProblem } from '../core/inventory.ts';
import type { Redactor, SecretSources } from '../core/redact.ts';
import type { Context } from './context.ts';

export function redactorFor(
  context: Context,
  definitions: readonly SecretSources[],
  problems?: FileProblem[],
): Redactor {
  problems?.push(...secretsProblems(context.home));
  return build(context, definitions);
}
