import { redactorFor } from '../config/secrets-redactor.ts';
import type { Clock } from '../core/clock.ts';
import type { Symptom } from '../core/diagnosis.ts';
import type { Machine } from '../core/machine.ts';
import type { Redactor } from '../core/redaction/redactor.ts';
import { quoteUntrusted } from '../core/text.ts';
import { connectOwnRelay } from '../mcp-client/own-relay.ts';
import type { Message } from '../protocol/message.ts';
import type { Upstream } from '../protocol/upstream.ts';
import type { EventFeed } from './event-stream.ts';

/** An inventory server, as one client sees it. */
export interface GatewayTarget {
  name: string;
  client: string;
}

interface RelayProcessListener {
  message(message: Message): void;
  /** The relay has gone by itself. */
  ended(reason: string): void;
}

const QUOTED_CHARACTERS = 2000;

function explain(name: string, { exitCode, signal, spawnError, stderr = '' }: Symptom, redactor: Redactor): string {
  const how = spawnError?.message ?? signal ?? (exitCode === undefined ? 'it hung' : `exit code ${exitCode}`);
  const tail = redactor.text(stderr).trim().slice(-QUOTED_CHARACTERS);
  const quoted = tail ? `\n${quoteUntrusted('Its stderr', tail)}` : '';
  return `The gateway's relay for "${name}" ended (${redactor.text(how)}), and the server's in-memory state is gone. The outcome of this request is unknown.${quoted}`;
}

/** A relay of ours as a child process. It does the supervising; the gateway only turns HTTP into its stdio. */
export class RelayProcess implements EventFeed {
  private readonly relay: Promise<Upstream>;
  private waitingForDrain: (() => void)[] = [];
  private readonly outgoing: Message[] = [];
  private holds = 0;

  constructor(
    { stateDir, userHome, env }: Machine,
    target: GatewayTarget,
    readonly clock: Clock,
    listener: RelayProcessListener,
  ) {
    // Any manager may hold the port, so the project that this one was started in must not show.
    const host = { stateDir, cwd: userHome, env: { ...env, CLAUDE_PROJECT_DIR: undefined } };
    const connect = connectOwnRelay(host, target.name, target.client);
    this.relay = connect({
      messages: (messages) => {
        for (const message of messages) listener.message(message);
      },
      drained: () => this.wakeSenders(),
      ended: (symptom) => listener.ended(explain(target.name, symptom, redactorFor(host))),
      stray: () => {},
      stderr: () => {},
      requestFailed: () => {},
    });
  }

  /** Messages go out in the order of the calls, and those of requests that came together in one write. */
  send(messages: readonly Message[]): void {
    if (this.outgoing.length === 0) void this.relay.then((relay) => relay.send(this.outgoing.splice(0)));
    for (const message of messages) this.outgoing.push(message);
  }

  async drained(): Promise<void> {
    if ((await this.relay).congested) await new Promise<void>((wake) => this.waitingForDrain.push(wake));
  }

  hold(): () => void {
    this.changeHolds(1);
    return () => this.changeHolds(-1);
  }

  async close(): Promise<void> {
    await (await this.relay).stop('graceful');
    this.wakeSenders();
  }

  private changeHolds(change: number): void {
    this.holds += change;
    void this.relay.then((relay) => (this.holds > 0 ? relay.pause() : relay.resume()));
  }

  private wakeSenders(): void {
    for (const wake of this.waitingForDrain.splice(0)) wake();
  }
}
