import { setTimeout as sleep } from 'node:timers/promises';
import { SENT_SIGNALS, type Symptom } from '../../core/diagnosis.ts';
import { type JsonObject, stringAt, valueAt } from '../../core/json.ts';
import type { Message, RequestId } from '../../protocol/message.ts';
import { isOpening, isRealRequest } from '../../protocol/methods.ts';
import type { Connect, Upstream, UpstreamListener } from '../../protocol/upstream.ts';
import { HANDSHAKE_VERSIONS } from '../../protocol/versions.ts';

const LOOK_EVERY_MS = 2000;

/** Some servers turn down the first handshake and name the versions with which to try again. */
function isRefusal(body: JsonObject): boolean {
  const supported = [valueAt(body, 'error', 'data', 'supported')].flat();
  return 'error' in body && !HANDSHAKE_VERSIONS.some((version) => supported.includes(version));
}

/** Hears how a start goes. */
export interface StartJudge {
  /** It has accepted an opening. */
  greeted?(): void;
  /** It has answered a request that is no opening, which ends the watch. It took `startMs` to its first answer. */
  served(startMs: number): void;
  /** It has ended, refused the handshake, or is silent. Gives what to report in its place, if anything. */
  failed?(symptom: Symptom, wasGreeted: boolean): Promise<Symptom | undefined>;
  /** How long it may leave its first request unanswered without a sign of work. */
  silenceMs?: number;
}

class StartWatch {
  private readonly asked = new Map<RequestId, string>();
  private readonly over = new AbortController();
  private upstream: Upstream | undefined;
  private stopUpstream: Upstream['stop'] = async () => {};
  private beganAt = performance.now();
  private startMs: number | undefined;
  /** It has been given more than a start's own requests, and whatever ends it now may be their doing. */
  private isUsed = false;
  private isReplaced = false;
  private stderrChunks = 0;

  constructor(
    private readonly judge: StartJudge,
    private readonly listener: UpstreamListener,
  ) {}

  async connect(connect: Connect): Promise<Upstream> {
    const { listener } = this;
    const upstream = await connect({
      ...listener,
      messages: (messages) => this.received(messages),
      stderr: (chunk) => {
        this.stderrChunks++;
        listener.stderr(chunk);
      },
      ended: (symptom, unprocessed) => void this.ended(symptom, unprocessed),
    });
    const [send, stop] = [upstream.send.bind(upstream), upstream.stop.bind(upstream)];
    // In place, so that nothing of ours stays between a client and its server's input.
    this.over.signal.addEventListener('abort', () => Object.assign(upstream, { send, stop }));
    upstream.send = (messages) => {
      this.sent(messages);
      return send(messages);
    };
    upstream.stop = (manner) => {
      this.over.abort();
      return stop(manner);
    };
    [this.upstream, this.stopUpstream] = [upstream, stop];
    this.watchSilence().catch(() => {});
    return upstream;
  }

  private sent(messages: readonly Message[]): void {
    for (const { kind, id, method } of messages) {
      if (kind !== 'request') continue;
      this.asked.set(id, method);
      this.isUsed ||= isRealRequest(method) || method === 'ping';
    }
  }

  private received(messages: readonly Message[]): void {
    if (this.isReplaced) return;
    for (const { kind, id, body } of this.over.signal.aborted ? [] : messages) {
      const method = kind === 'response' ? this.asked.get(id) : undefined;
      if (method === undefined || this.over.signal.aborted) continue;
      if (method === 'initialize' && isRefusal(body) && this.judge.failed) {
        const errorReply = `initialize: ${stringAt(body, 'error', 'message')}`;
        void this.replace({ ...this.upstream?.output(), errorReply }).then(
          (isGone) => isGone || this.listener.messages(messages),
        );
        return;
      }
      this.asked.delete(id);
      if ('result' in body) this.answered(method);
    }
    this.listener.messages(messages);
  }

  private answered(method: string): void {
    this.startMs ??= Math.round(performance.now() - this.beganAt);
    if (isOpening(method)) {
      this.judge.greeted?.();
      return;
    }
    this.over.abort();
    this.judge.served(this.startMs);
  }

  private verdictOn(symptom: Symptom): Promise<Symptom | undefined> {
    return (
      this.judge.failed?.(symptom, this.startMs !== undefined).catch(() => undefined) ?? Promise.resolve(undefined)
    );
  }

  private async ended(symptom: Symptom, unprocessed: readonly RequestId[]): Promise<void> {
    if (this.isReplaced) return;
    const hasLeft = this.startMs !== undefined && (this.isUsed || symptom.exitCode === 0);
    const counts = !this.over.signal.aborted && !hasLeft && !SENT_SIGNALS.includes(symptom.signal ?? '');
    this.over.abort();
    this.listener.ended((counts && this.judge.failed && (await this.verdictOn(symptom))) || symptom, unprocessed);
  }

  /** Ends a server that still lives, where the judge has another to start. */
  private async replace(symptom: Symptom): Promise<boolean> {
    const [startMs, verdict] = [this.startMs, await this.verdictOn(symptom)];
    if (!verdict?.startsAnother || this.over.signal.aborted || this.startMs !== startMs) return false;
    this.isReplaced = true;
    this.over.abort();
    await this.stopUpstream('urgent');
    this.listener.ended(verdict, []);
    return true;
  }

  private async watchSilence(): Promise<void> {
    const { silenceMs } = this.judge;
    let last = { work: undefined as number | undefined, stderrChunks: 0, hasWorked: true };
    let quietMs = 0;
    while (silenceMs !== undefined && quietMs < silenceMs) {
      await sleep(LOOK_EVERY_MS, undefined, { signal: this.over.signal, ref: false });
      if (this.startMs !== undefined) return;
      const sample = await this.upstream?.process?.sample();
      const { stderrChunks } = this;
      const hasWorked = sample?.work !== last.work;
      const isAwaited = [...this.asked.values()].includes('initialize');
      // Until it has a process, it is being installed.
      if (!this.upstream?.process) this.beganAt = performance.now();
      // One sign of work among quiet looks is no progress: an idle Node 24 wakes every 8 s.
      const isActive = stderrChunks !== last.stderrChunks || (hasWorked && last.hasWorked);
      if (!sample || !isAwaited || isActive) quietMs = 0;
      else if (!hasWorked) quietMs += LOOK_EVERY_MS;
      last = { work: sample?.work, stderrChunks, hasWorked };
    }
    if (quietMs > 0) await this.replace({ hang: true, unanswered: ['initialize'], ...this.upstream?.output() });
  }
}

/** Follows a server from its start to its first real answer. */
export function watchStart(connect: Connect, judge: StartJudge): Connect {
  return (listener) => new StartWatch(judge, listener).connect(connect);
}
