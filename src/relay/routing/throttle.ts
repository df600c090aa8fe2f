import { MAX_QUEUED_REQUESTS, MIB } from '../../core/limits.ts';
import type { RelayOptions } from '../ports.ts';
import type { RequestTable } from './request-table.ts';

/** A server that is only slow slows the client, as it would without us, and no request is refused. */
const WHILE_MOVING = { pending: 1000, bytes: 4 * MIB };
/** With one that is stuck or away the client is read on, so that we see it cancel or leave, and can refuse the excess. */
const WHILE_STUCK = { pending: 2 * MAX_QUEUED_REQUESTS, bytes: 64 * MIB };
const STUCK_AFTER_MS = 2000;

export interface ThrottleParts extends Pick<RelayOptions, 'clock' | 'client'> {
  requests: RequestTable;
  /** Whether a server is up and takes messages. */
  isServing(): boolean;
}

/** Bounds the queue by not reading from the client. */
export class Throttle {
  private holding = false;
  private readAt = 0;

  constructor(private readonly parts: ThrottleParts) {}

  serverRead(): void {
    this.readAt = this.parts.clock.now();
  }

  /** Stops or resumes reading as the queue now requires. While it holds the client back, time alone may change that. */
  update(): 'holding' | 'reading' {
    if (!this.holding && this.parts.requests.waiting.size === 0) return 'reading';
    const holding = this.exceeds(WHILE_MOVING) && (this.isMoving() || this.exceeds(WHILE_STUCK));
    if (holding !== this.holding) this.parts.client.setReading(!holding);
    this.holding = holding;
    return holding ? 'holding' : 'reading';
  }

  private exceeds({ pending, bytes }: typeof WHILE_MOVING): boolean {
    const { waiting, waitingBytes } = this.parts.requests;
    return waiting.size > pending || waitingBytes > bytes;
  }

  private isMoving(): boolean {
    const { requests, clock, isServing } = this.parts;
    const [first] = requests.waiting;
    if (!first || !isServing()) return false;
    return clock.now() - Math.max(first.arrivedAt, this.readAt) < STUCK_AFTER_MS;
  }
}
