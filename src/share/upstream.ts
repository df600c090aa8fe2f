import type { Socket } from 'node:net';
import type { CancelTimer, Clock } from '../core/clock.ts';
import type { Symptom } from '../core/diagnosis.ts';
import { idAt, type Message, type RequestId } from '../protocol/message.ts';
import type { Ending, SharedHost, Upstream, UpstreamListener } from '../protocol/upstream.ts';
import { descriptorOf } from '../system/descriptor.ts';
import { CANCELLED_REQUEST } from './call-router.ts';
import { type HostNote, isNote, Link, type RelayNote } from './link.ts';
import type { Misfit } from './multiplexer/member.ts';

/** While an answer is owed, a silent host is probed this often, and given up after this many probes. */
const PROBES = { everyMs: 4000, most: 3 };

const KEPT_STDERR = 16_000;

const DEPARTURES: Record<Misfit, string> = {
  era: 'was started anew for this client, which speaks another revision of MCP than the others that share it',
  capabilities: 'was started anew for this client, which has more capabilities than the others that share it',
  roots: 'was started anew for this client, which has other roots than the others that share it',
  requests:
    'was started anew for this client, as it sends requests of its own that must not reach the others that share it',
  replaced: 'was restarted for all the clients that share it',
};

export interface SharedUpstreamOptions {
  host: string;
  socket: Socket;
  clock: Clock;
  listener: UpstreamListener;
  /** Notes that must go before these messages. Undefined has the relay look for a host again, and resend them. */
  sending(messages: readonly Message[]): RelayNote[] | undefined;
  /** Whether another process is about to take this one's place. */
  isRestarting(): boolean;
  dismissed(why: Misfit): void;
  withheld(text: string): void;
  /** The host is alive and does not answer. */
  stalled(): void;
}

/** A relay's connection to the host of a shared server. It runs no timer unless it waits for an answer. */
export class SharedUpstream implements Upstream, SharedHost {
  readonly shared: SharedHost = this;
  readonly host: string;
  pid: number | undefined;
  isUsed = false;
  isResumed = false;
  unpromptedAt = 0;
  /** The relay hears no more of it. */
  isOver = false;
  private readonly link: Link<HostNote, RelayNote>;
  /** The requests that are unanswered, and whether each is owed an answer. A listen is not. */
  private readonly open = new Map<RequestId, boolean>();
  /** What came before the relay was ready for it. */
  private early: (Message | HostNote)[] | undefined = [];
  private joined: ((startedAt: number | undefined) => void) | undefined;
  private cancelProbe: CancelTimer | undefined;
  private silentProbes = 0;
  private stderr = '';
  private stdout = '';
  private readonly awaitingOutput: (() => void)[] = [];
  private isClosed = false;

  constructor(private readonly options: SharedUpstreamOptions) {
    this.host = options.host;
    this.link = new Link(options.socket, {
      items: (items) => this.receive(items),
      drained: () => this.early || this.isOver || options.listener.drained(),
      closed: () => this.closed(),
    });
  }

  get congested(): boolean {
    return this.link.socket.writableNeedDrain;
  }

  idleDescriptor(): number | undefined {
    const isIdle = !this.isOver && !this.early && !this.isOwed && this.link.isEmpty;
    return isIdle ? descriptorOf(this.link.socket) : undefined;
  }

  /** Resolves to the date on which the process was started, or to undefined where the host is gone. */
  join(note: RelayNote): Promise<number | undefined> {
    return new Promise((resolve) => {
      this.joined = resolve;
      this.link.send([note]);
      this.watchHost();
    });
  }

  /** From the next turn on, the listener hears what the host sends. */
  begin(): this {
    this.options.clock.after(0, () => {
      const { early = [] } = this;
      this.early = undefined;
      this.receive(early);
      if (this.isClosed) this.closed();
    });
    return this;
  }

  /** Resolves when the host has hung up, after this last note. */
  async part(note: RelayNote): Promise<void> {
    this.isOver = true;
    this.resume();
    this.link.send([note]);
    this.joined = () => {};
    this.watchHost();
    await this.link.closed;
  }

  send(messages: readonly Message[]): boolean {
    if (this.isOver) return false;
    const notes = this.options.sending(messages);
    if (!notes) {
      this.options.clock.after(0, () => this.end({ departure: { happened: DEPARTURES.era, hadState: false } }, []));
      return false;
    }
    // A line that is no JSON-RPC could pass for a note, and the server's complaint would name no client.
    if (!this.link.send([...notes, ...messages.filter(({ kind }) => kind !== 'invalid')])) return false;
    for (const message of messages) {
      if (message.kind === 'request') this.open.set(message.id, message.method !== 'subscriptions/listen');
      else if (message.method === 'notifications/cancelled') this.open.delete(idAt(message, ...CANCELLED_REQUEST));
    }
    this.watchHost();
    return true;
  }

  pause(): void {
    this.link.socket.pause();
  }

  resume(): void {
    this.link.socket.resume();
  }

  output(): Pick<Symptom, 'stderr' | 'stdout'> {
    return { stderr: this.stderr, stdout: this.stdout };
  }

  fetchOutput(): Promise<void> {
    return new Promise((resolve) =>
      this.link.send([{ note: 'output' }]) ? this.awaitingOutput.push(resolve) : resolve(),
    );
  }

  async stop(manner: 'graceful' | 'urgent'): Promise<void> {
    if (!this.isOver && this.options.isRestarting()) await this.part({ note: 'leave', manner });
    this.hangUp();
  }

  private get isOwed(): boolean {
    if (this.joined) return true;
    for (const isOwed of this.open.values()) if (isOwed) return true;
    return false;
  }

  private receive(items: readonly (Message | HostNote)[]): void {
    this.silentProbes = 0;
    if (!this.isOwed) this.unpromptedAt = Date.now();
    let messages: Message[] = [];
    const pass = (): void => {
      if (messages.length > 0 && !this.isOver) this.options.listener.messages(messages);
      messages = [];
    };
    for (const item of items) {
      if (isNote(item) && item.note === 'joined') {
        this.pid = item.pid;
        this.joined?.(item.startedAt);
        this.joined = undefined;
      } else if (this.early) this.early.push(item);
      else if (isNote(item)) {
        pass();
        if (!this.isOver) this.read(item);
      } else {
        if (item.kind === 'response') this.open.delete(item.id);
        messages.push(item);
      }
    }
    pass();
  }

  private read(note: HostNote): void {
    const { listener, dismissed } = this.options;
    if (note.note === 'pid') this.pid = note.pid;
    else if (note.note === 'stray') listener.stray(note.text);
    else if (note.note === 'withheld') this.options.withheld(note.text);
    else if (note.note === 'stderr') {
      const chunk = Buffer.from(note.text, 'base64');
      this.stderr = (this.stderr + chunk.toString()).slice(-KEPT_STDERR);
      listener.stderr(chunk);
    } else if (note.note === 'output') {
      [this.stderr, this.stdout] = [note.stderr ?? '', note.stdout ?? ''];
      this.awaitingOutput.shift()?.();
    } else if (note.note === 'news') {
      this.isUsed ||= note.news === 'used';
      listener.news?.(note.news);
    } else if (note.note === 'ended') this.end(note.symptom, note.written);
    else if (note.note === 'dismissed') {
      const { why, hasCalled, written } = note;
      dismissed(why);
      const hadState = hasCalled || (why === 'replaced' && this.isUsed);
      this.end({ departure: { happened: DEPARTURES[why], hadState } }, written);
    }
  }

  private closed(): void {
    this.isClosed = true;
    this.cancelProbe?.();
    this.joined?.(undefined);
    if (!this.early) this.end({ hostLost: 'gone', ...this.output() }, [...this.open.keys()]);
  }

  private end(symptom: Ending, written: readonly RequestId[]): void {
    if (this.isOver) return;
    this.hangUp();
    const mayHaveRun = new Set(written);
    const unprocessed = [...this.open.keys()].filter((id) => !mayHaveRun.has(id));
    this.options.listener.ended(symptom, unprocessed);
  }

  private hangUp(): void {
    this.isOver = true;
    this.cancelProbe?.();
    this.link.socket.destroy();
  }

  /** Probes are counted, and not seconds, so that the machine's sleep is no silence. */
  private watchHost(): void {
    if (this.isClosed) return;
    this.cancelProbe ??= this.options.clock.after(PROBES.everyMs, () => {
      this.cancelProbe = undefined;
      if (!this.isOwed) return;
      if (this.link.socket.isPaused()) this.silentProbes = 0;
      if (this.silentProbes++ < PROBES.most) {
        this.link.send([{ note: 'probe' }]);
        return this.watchHost();
      }
      this.options.stalled();
      if (!this.early) this.end({ hostLost: 'silent', ...this.output() }, [...this.open.keys()]);
      this.hangUp();
    });
  }
}
