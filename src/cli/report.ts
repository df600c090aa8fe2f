import { homeFlag, resolveStateDir } from '../config/paths.ts';
import { redactorFor } from '../config/secrets-redactor.ts';
import { failureText, UserError } from '../core/errors.ts';
import { printable } from '../core/text.ts';

/** Prints a failure and sets the exit code. */
export function report(error: unknown): void {
  const redactor = redactorFor({ stateDir: resolveStateDir(homeFlag(process.argv), process.env), env: process.env });
  process.stderr.write(`mcp-manager: ${printable(redactor.text(failureText(error)))}\n`);
  process.exitCode = error instanceof UserError ? error.exitCode : 1;
}
