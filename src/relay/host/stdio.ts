import { MAX_MESSAGE_BYTES, MIB } from '../../core/limits.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import { refuseFromClient } from '../../protocol/envelope.ts';
import { coalesce, LineSplitter } from '../../protocol/lines.ts';
import { type Message, parseLeniently, toLines } from '../../protocol/message.ts';
import type { ClientPort } from '../ports.ts';
import type { Relay } from '../routing/relay.ts';
import { StderrForwarder } from './stderr.ts';

/** Our own answers are all that can still pile up once the server is paused. Past this, the client is not read either. */
const MAX_UNREAD_BYTES = 16 * MIB;
const LAST_WRITE_MS = 1000;

/** The client at the other end of our stdin and stdout. */
export class StdioClient implements ClientPort {
  private readonly stderr: StderrForwarder;
  private relay: Relay | undefined;
  private wanted = true;
  private lines: LineSplitter | undefined;

  constructor(
    redactor: Redactor,
    /** Told of each piece of input, once that has been passed on. */
    private readonly heard: (messages: readonly Message[]) => void,
  ) {
    this.stderr = new StderrForwarder(redactor);
  }

  /** Feeds the relay, and resolves when the client has closed its end. */
  serve(relay: Relay): Promise<void> {
    this.relay = relay;
    let found: Message[] = [];
    const lines = new LineSplitter(MAX_MESSAGE_BYTES, {
      line: (line) => {
        for (const message of parseLeniently(line)) found.push(message);
      },
      oversized: (edges) => {
        const { refusal, goesBack } = refuseFromClient(edges);
        if (goesBack) this.send([refusal]);
        else found.push(refusal);
      },
    });
    this.lines = lines;
    const read = (chunk: Buffer): void => {
      lines.push(chunk);
      const messages = found;
      found = [];
      if (messages.length > 0) relay.fromClient(messages);
      this.heard(messages);
    };
    process.stdin.on('data', read);
    return new Promise((resolve) => {
      process.stdin.on('error', () => resolve());
      process.stdin.on('end', () => {
        // Most servers take a last line without its line feed.
        const rest = lines.rest();
        if (rest.length > 0) read(Buffer.concat([rest, Buffer.from('\n')]));
        resolve();
      });
      process.stdout.on('error', () => {
        // The server must not block on output that nobody will read.
        relay.setClientBehind(false);
        resolve();
      });
      process.stdout.on('drain', () => {
        relay.setClientBehind(false);
        this.setReading(this.wanted);
      });
    });
  }

  /** Whether no byte is on its way through us, in either direction. */
  get isDrained(): boolean {
    const { stdin, stdout, stderr } = process;
    const buffered = stdin.readableLength + stdout.writableLength + stderr.writableLength;
    return buffered === 0 && this.lines?.peek().length === 0;
  }

  send(messages: readonly Message[]): void {
    const { stdout } = process;
    let hasRoom = true;
    for (const bytes of coalesce(toLines(messages))) hasRoom = stdout.write(bytes);
    if (hasRoom || !stdout.writableNeedDrain) return;
    this.relay?.setClientBehind(true);
    this.setReading(this.wanted);
  }

  setReading(wanted: boolean): void {
    this.wanted = wanted;
    if (wanted && process.stdout.writableLength <= MAX_UNREAD_BYTES) process.stdin.resume();
    else process.stdin.pause();
  }

  log(chunk: Buffer): void {
    this.stderr.push(chunk);
  }

  /** Resolves when the last output is written, or the client has had its chance to read it. */
  async finish(): Promise<void> {
    this.stderr.flush();
    await new Promise((resolve) => {
      setTimeout(resolve, LAST_WRITE_MS);
      process.stdout.write('', resolve);
    });
  }
}
