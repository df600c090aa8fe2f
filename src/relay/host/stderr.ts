import { MIB } from '../../core/limits.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import { INVITATION_REACH, keepingSignInLinks } from '../../core/redaction/sign-in.ts';
import { oneLine } from '../../core/text.ts';

/** An unfinished line waits this long for its end, so that a secret split between two writes is still seen whole. */
const LINE_WAIT_MS = 500;
const MAX_HELD_BYTES = 64 * 1024;
const MAX_UNREAD_BYTES = MIB;

/** Says each kind of trouble once on stderr. Its kind is what comes before the colon. */
export function warnOnce(redactor: Redactor): (problem: string) => void {
  const said = new Set<string>();
  return (problem) => {
    const [kind = ''] = problem.split(':');
    if (!said.has(kind))
      writeToStderr(`mcp-manager: relaying on, despite trouble. ${oneLine(redactor.text(problem))}\n`);
    said.add(kind);
  };
}

function writeToStderr(text: string): void {
  const { stderr } = process;
  // A client that has closed our stderr has only stopped listening.
  if (stderr.listenerCount('error') === 0) stderr.on('error', () => {});
  stderr.write(text);
}

/** Passes the server's stderr on, redacted but for sign-in links. What the client does not read is dropped, so the server never blocks on it. */
export class StderrForwarder {
  private held: Buffer = Buffer.alloc(0);
  private earlier = '';
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly redactor: Redactor,
    private readonly output: (text: string) => void = writeToStderr,
  ) {}

  push(chunk: Buffer): void {
    const bytes = Buffer.concat([this.held, chunk]);
    const lineEnd = bytes.lastIndexOf('\n') + 1;
    const end =
      bytes.length - lineEnd <= MAX_HELD_BYTES
        ? lineEnd
        : Math.max(bytes.lastIndexOf(' ') + 1, bytes.length - MAX_HELD_BYTES);
    this.write(bytes.subarray(0, end));
    this.held = bytes.subarray(end);
    clearTimeout(this.timer);
    if (this.held.length > 0) this.timer = setTimeout(() => this.flush(), LINE_WAIT_MS).unref();
  }

  flush(): void {
    this.write(this.held);
    this.held = Buffer.alloc(0);
  }

  private write(bytes: Buffer): void {
    if (bytes.length === 0 || process.stderr.writableLength >= MAX_UNREAD_BYTES) return;
    const text = bytes.toString();
    this.output(keepingSignInLinks(text, this.earlier, this.redactor));
    this.earlier = (this.earlier + text).slice(-INVITATION_REACH);
  }
}
