import type { Symptom } from '../../src/core/diagnosis.ts';
import { tryParseJson } from '../../src/core/json.ts';
import { endOfContainer } from '../../src/core/json-spans.ts';
import { MAX_MESSAGE_BYTES } from '../../src/core/limits.ts';
import { envelopeOf, garbledAnswer, tooLarge } from '../../src/protocol/envelope.ts';
import { edgesOf, LineSplitter } from '../../src/protocol/lines.ts';
import { type Message, NO_ID, parseLeniently, parseLine } from '../../src/protocol/message.ts';

const MESSAGE_START = /\{\s{0,8}"(?:jsonrpc|id|result|error|method|params)"/g;
/** Keeps the search through a noisy line linear in its length. */
const MAX_STARTS = 16;
const MAX_STRAY_LENGTH = 4000;
/** What only a server sends. Any other method after noise is the server logging what it received. */
const SERVER_METHOD = /^(?:sampling\/|elicitation\/|roots\/list$|notifications\/(?!initialized|cancelled|roots))/;

export interface StdoutHandler {
  messages(messages: readonly Message[]): void;
  stray(line: string): void;
  /** An answer owed to the server itself. */
  answer(message: Message): void;
}

/** Separates the messages on a line from the noise that shares it. */
function salvage(line: string): { messages: Message[]; noise: string } {
  const messages: Message[] = [];
  let noise = '';
  let done = 0;
  let starts = 0;
  for (const { index } of line.matchAll(MESSAGE_START)) {
    if (index < done) continue;
    if (++starts > MAX_STARTS) break;
    const end = endOfContainer(line, index);
    const [message] = end === undefined ? [] : parseLine(Buffer.from(`${line.slice(index, end)}\n`));
    if (!message || end === undefined || message.kind === 'invalid') continue;
    if (message.kind === 'response' || SERVER_METHOD.test(message.method)) messages.push(message);
    noise += line.slice(done, index);
    done = end;
  }
  return { messages, noise: (noise + line.slice(done)).trim() };
}

const looksLikeMessage = (text: string): boolean =>
  /^\{\s*"(?:jsonrpc|result)"|^\{\s*"id".*"jsonrpc"/.test(text.slice(0, 200));

/** Turns a server's stdout into messages, and diverts everything else. */
export class StdoutReader {
  private found: Message[] = [];
  private readonly lines: LineSplitter;

  constructor(private readonly handler: StdoutHandler) {
    this.lines = new LineSplitter(MAX_MESSAGE_BYTES, {
      line: (line) => this.read(line),
      oversized: (edges) => {
        const envelope = envelopeOf(edges);
        if (envelope.id === NO_ID) handler.stray('(a line over the size limit)');
        else if (envelope.hasMethod) handler.answer(tooLarge(envelope));
        else this.found.push(tooLarge(envelope));
      },
    });
  }

  push(chunk: Buffer): void {
    this.lines.push(chunk);
    const { found } = this;
    if (found.length === 0) return;
    this.found = [];
    this.handler.messages(found);
  }

  /** How the output so far ends, where that is in the middle of a message. */
  get unfinished(): Symptom['unfinished'] {
    const rest = this.lines.peek().toString().trimStart();
    if (!looksLikeMessage(rest)) return undefined;
    return tryParseJson(rest) === undefined ? 'cut-off' : 'unterminated';
  }

  /** An unfinished last line is never a message, but may say why the server left. */
  end(): void {
    this.divert(this.lines.rest().toString('utf8', 0, MAX_STRAY_LENGTH).trim());
  }

  private read(line: Buffer): void {
    const parsed = parseLeniently(line);
    if (parsed[0]?.kind !== 'invalid' || parsed.length > 1) {
      for (const message of parsed) if (message.kind !== 'invalid') this.found.push(message);
      return;
    }
    const { messages, noise } = salvage(line.toString());
    this.found.push(...messages);
    if (looksLikeMessage(noise)) this.answerForGarbled(noise);
    this.divert(noise);
  }

  private answerForGarbled(text: string): void {
    const { id, hasMethod } = envelopeOf(edgesOf(Buffer.from(text)));
    if (id !== NO_ID && !hasMethod) this.found.push(garbledAnswer(id));
  }

  private divert(noise: string): void {
    if (noise === '') return;
    // What was meant for the client is not ours to store.
    this.handler.stray(looksLikeMessage(noise) ? '(a garbled JSON-RPC message)' : noise.slice(0, MAX_STRAY_LENGTH));
  }
}
