import type { Socket } from 'node:net';
import { isObject, tryParseJson } from '../core/json.ts';
import type { ServerIdentity, StdioLaunch } from '../core/servers.ts';
import type { HealthPolicy, HistoryPolicy } from '../core/settings.ts';
import { coalesce, LineSplitter } from '../protocol/lines.ts';
import { type Message, parseLeniently, type RequestId } from '../protocol/message.ts';
import type { Ending, HostNews } from '../protocol/upstream.ts';
import type { Misfit } from './multiplexer/member.ts';

// A relay and a host exchange the messages of MCP as they are, and between them notes: lines of `#` and JSON.

/** Part of every host's key, so that a relay never joins a host that reads other notes. */
export const LINK_VERSION = 1;

const NOTE_MARK = '#'.charCodeAt(0);

/** What a host runs, and how. It takes these from the first relay that joins. */
export interface HostTerms {
  name: string;
  launch: StdioLaunch;
  stateDir: string;
  health: HealthPolicy;
  history: HistoryPolicy;
  stopDetached: boolean;
  /** It is shared by project, and its relays were not started in theirs. */
  partsByRoots: boolean;
  /** As the last host's end gave them. */
  doubts?: Ending['doubts'];
}

export type RelayNote =
  | { note: 'join'; terms: HostTerms; relay: string; who: ServerIdentity }
  /** The client has named itself. */
  | { note: 'identity'; who: ServerIdentity }
  /** The host hangs up at once, or after stopping a server that nobody else uses. */
  | { note: 'leave'; manner: 'graceful' | 'urgent' }
  /** Ends the process for all its clients. Without `force`, each first gets the answers to its calls. */
  | { note: 'replace'; force: boolean }
  | { note: 'probe' }
  | { note: 'output' }
  /** The only note on a connection that is not a relay's. It is answered with a `HostAccount`. */
  | { note: 'look'; passive?: boolean };

/** What a host knows of its server just now. */
export interface HostAccount {
  note: 'account';
  pid: number | undefined;
  hostPid: number;
  isAnswering: boolean;
  latencyMs: number | null;
  /** In ISO 8601. */
  lastSeen: string | null;
  connections: number;
}

export type HostNote =
  | HostAccount
  /** `startedAt` is a date. */
  | { note: 'joined'; pid: number | undefined; startedAt: number }
  | { note: 'pid'; pid: number | undefined }
  | { note: 'news'; news: HostNews }
  /** What is `withheld` is for the stored log, and never for the client. */
  | { note: 'stderr' | 'stray' | 'withheld'; text: string }
  | { note: 'alive' }
  | { note: 'output'; stderr?: string; stdout?: string }
  /** `written` are the open requests that the server has had. After either of these the host hangs up. */
  | { note: 'ended'; symptom: Ending; written: RequestId[] }
  | { note: 'dismissed'; why: Misfit; hasCalled: boolean; written: RequestId[] };

export const isNote = <Note extends { note: string }>(item: Message | Note): item is Note => 'note' in item;

export interface LinkListener<In> {
  items(items: (Message | In)[]): void;
  drained(): void;
  closed(): void;
}

/** One end of the socket between a relay and a host. */
export class Link<In extends { note: string }, Out extends { note: string }> {
  readonly closed: Promise<void>;
  private readonly lines: LineSplitter;

  constructor(
    readonly socket: Socket,
    listener: LinkListener<In>,
  ) {
    let found: (Message | In)[] = [];
    // Each side has already held its own peer to the limit for a message.
    this.lines = new LineSplitter(Number.POSITIVE_INFINITY, {
      line(line) {
        if (line[0] !== NOTE_MARK) return void found.push(...parseLeniently(line));
        const note = tryParseJson(line.subarray(1).toString());
        if (isObject(note) && typeof note.note === 'string') found.push(note as In);
      },
      oversized: () => {},
    });
    socket.on('data', (chunk: Buffer) => {
      this.lines.push(chunk);
      const items = found;
      found = [];
      if (items.length > 0) listener.items(items);
    });
    socket.on('drain', () => listener.drained()).on('error', () => socket.destroy());
    this.closed = new Promise<void>((resolve) => socket.once('close', () => resolve())).then(() => listener.closed());
  }

  /** Nothing is on its way through this process, in either direction. */
  get isEmpty(): boolean {
    return this.socket.readableLength + this.socket.writableLength + this.lines.peek().length === 0;
  }

  /** False if none of it was written. */
  send(items: readonly (Message | Out)[]): boolean {
    const { socket } = this;
    if (!socket.writable) return false;
    const lines = items.map((item) => (isNote(item) ? Buffer.from(`#${JSON.stringify(item)}\n`) : item.bytes));
    for (const [index, bytes] of coalesce(lines).entries()) {
      socket.write(bytes);
      // A write to a socket without a reader fails at once.
      if (index === 0 && socket.errored) return false;
    }
    return true;
  }
}
