import { isUp } from '../../../supervisor/transition.ts';
import { MAX_QUEUED_REQUESTS, MIB } from '../../core/limits.ts';
import type { Relay } from './relay.ts';

/** A server that is only slow slows the client, as it would without us, and no request is refused. */
const WHILE_MOVING = { pending: 1000, bytes: 4 * MIB };
/** With one that is stuck or away the client is read on, so that we see it cancel or leave, and can refuse the excess. */
const WHILE_STUCK = { pending: 2 * MAX_QUEUED_REQUESTS, bytes: 64 * MIB };
const STUCK_AFTER_MS = 2000;

/** Bounds the queue by not reading from the client. */
export class Throttle {
  private holding = false;
  private readAt = 0;

  constructor(private readonly relay: Relay) {}

  serverRead(): void {
    this.readAt = this.relay.options.clock.now();
  }

  /** Stops or resumes reading as the queue now requires. While it holds the client back, time alone may change that. */
  update(): 'holding' | 'reading' {
    const holding = this.exceeds(WHILE_MOVING) && (this.isMoving() || this.exceeds(WHILE_STUCK));
    if (holding !== this.holding) this.relay.options.client.setReading(!holding);
    this.holding = holding;
    return holding ? 'holding' : 'reading';
  }

  private exceeds({ pending, bytes }: typeof WHILE_MOVING): boolean {
    const { waiting, waitingBytes } = this.relay.requests;
    return waiting.size > pending || waitingBytes > bytes;
  }

  private isMoving(): boolean {
    const { connection, status, requests, options } = this.relay;
    const [first] = requests.waiting;
    if (!first || !connection?.isOpen || !isUp(status)) return false;
    return options.clock.now() - Math.max(first.arrivedAt, this.readAt) < STUCK_AFTER_MS;
  }
}
