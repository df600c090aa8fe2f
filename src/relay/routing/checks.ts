import type { CancelTimer, Clock } from '../../core/clock.ts';
import { SENT_SIGNALS, type Symptom } from '../../core/diagnosis.ts';
import type { Message, RequestId } from '../../protocol/message.ts';
import type { FatalChecks } from '../ports.ts';
import type { Session } from '../session.ts';

/** A server that ends this soon after a check, of a kind that it has never answered, is taken to have died of it. */
const FATAL_WITHIN_MS = 2000;

export interface ChecksOptions {
  session: Session;
  clock: Clock;
  fatal: FatalChecks;
  /** Some servers ignore `ping`. After this long they are asked for a list as well. */
  secondAfterMs: number;
  post(request: Message, answered: () => void): RequestId;
  measured(latencyMs: number): void;
}

/** The health checks of one life of a server: which kind is safe to send, and which are still open. */
export class Checks {
  private readonly open = new Map<RequestId, { method: string; sentAt: number }>();
  /** The methods that it has answered, whoever asked. */
  private readonly proven = new Set<string>();
  private ignoresUsual = false;
  private cancelSecond: CancelTimer | undefined;

  constructor(private readonly options: ChecksOptions) {}

  /** Oldest first. */
  get openIds(): RequestId[] {
    return [...this.open.keys()];
  }

  get openMethods(): string[] {
    return [...this.open.values()].map(({ method }) => method);
  }

  get openCount(): number {
    return this.open.size;
  }

  /** Whether it certainly owes an answer to an open check, and would give it at once. */
  get isOwed(): boolean {
    const { session, fatal } = this.options;
    const list = session.listCheck()?.method;
    return (
      !this.ignoresUsual && (this.proven.has(session.healthCheck().method) || (list !== undefined && !fatal.has(list)))
    );
  }

  answered(method: string): void {
    this.proven.add(method);
  }

  /** Whether a log message is about an open check, as a complaint of an unknown method is. */
  isSubjectOf(log: Message): boolean {
    return this.openMethods.some((method) => new RegExp(`\\b${method}\\b`).test(log.bytes.toString()));
  }

  /** The kind of check that the server has just died of, if it has. */
  killer({ exitCode, signal = '' }: Symptom): string | undefined {
    if (exitCode === undefined && (signal === '' || SENT_SIGNALS.includes(signal))) return undefined;
    const [first] = this.open.values();
    const isRecent = first !== undefined && this.options.clock.now() - first.sentAt < FATAL_WITHIN_MS;
    return isRecent && !this.proven.has(first.method) ? first.method : undefined;
  }

  /** False if no kind is safe. No untried kind is risked on a server that `isWorking`. */
  send(isWorking: boolean): boolean {
    const { session, clock, fatal, secondAfterMs } = this.options;
    const usual = session.healthCheck();
    const offered = session.listCheck();
    const list = offered && !fatal.has(offered.method) ? offered : undefined;
    const isProven = this.proven.has(usual.method);
    const avoidsUsual = this.ignoresUsual || fatal.has(usual.method) || (isWorking && !isProven && list !== undefined);
    const first = avoidsUsual ? list : usual;
    if (!first) return false;
    this.close();
    this.post(first);
    if (!avoidsUsual && !isProven && list) this.cancelSecond = clock.after(secondAfterMs, () => this.post(list));
    return true;
  }

  forget(id: RequestId): boolean {
    this.cancelSecond?.();
    return this.open.delete(id);
  }

  close(): void {
    this.cancelSecond?.();
    this.open.clear();
  }

  private post(check: Message): void {
    const { session, clock, measured } = this.options;
    const { method } = check;
    const sentAt = clock.now();
    const id = this.options.post(check, () => {
      const usual = session.healthCheck().method;
      this.forget(id);
      this.proven.add(method);
      if (method === usual) this.ignoresUsual = false;
      else if (this.openMethods.includes(usual)) this.ignoresUsual = true;
      measured(clock.now() - sentAt);
    });
    this.open.set(id, { method, sentAt });
  }
}
