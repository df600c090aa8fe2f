/** A failure the user can act on. Fronts show its message, never its stack. */
export class UserError extends Error {
  readonly exitCode: number = 1;
}

/** The command line or the tool's arguments are wrong. */
export class UsageError extends UserError {
  override readonly exitCode: number = 2;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system's code for an error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

/** What to print or log of a failure. Only a fault of ours gets a stack trace. */
export function failureText(error: unknown): string {
  const isExpected = error instanceof UserError || codeOf(error) !== undefined;
  return (!isExpected && error instanceof Error && error.stack) || messageOf(error);
}

/** The result of `work`, or undefined where it throws a UserError. */
export function unlessRefused<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
