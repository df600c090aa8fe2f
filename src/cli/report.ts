import { homeFlag, resolveStateDir } from '../config/paths.ts';
import { redactorFor } from '../config/secrets-redactor.ts';
import { codeOf, messageOf, UserError } from '../core/errors.ts';
import { printable } from '../core/text.ts';

/** Prints a failure and sets the exit code. Only a fault of ours gets a stack trace. */
export function report(error: unknown): void {
  const expected = error instanceof UserError || codeOf(error) !== undefined;
  const text = !expected && error instanceof Error ? (error.stack ?? error.message) : messageOf(error);
  const redactor = redactorFor({ stateDir: resolveStateDir(homeFlag(process.argv), process.env), env: process.env });
  process.stderr.write(`mcp-manager: ${printable(redactor.text(text))}\n`);
  process.exitCode = error instanceof UserError ? error.exitCode : 1;
}
