import { isUp, type SupervisorEvent, type SupervisorStatus } from '../../../supervisor/transition.ts';
import type { RelayStatus } from '../../control/protocol.ts';
import type { Phase, Symptom } from '../../core/diagnosis.ts';
import { printable, truncate } from '../../core/text.ts';
import type { EventType } from '../../store/events.ts';
import type { RelayOptions } from '../ports.ts';
import { type ServerFailure, whatHappened } from './server-failure.ts';

const STORED_STDERR = 8000;
/** Stray lines are logged in bursts of this many, so that a chatty server cannot flood the log. */
const STRAY_BURST = 20;
const STRAY_BURST_EVERY_MS = 60_000;

export type JournalFacts = Pick<
  RelayStatus,
  'restarts' | 'latencyMs' | 'lastSeen' | 'startMs' | 'strayLines' | 'lastFailure'
>;

/** Keeps the relay's account of what happened, for status and for the event log. All that it is given is redacted here. */
export class Journal {
  private readonly tally: Omit<JournalFacts, 'lastSeen'> = {
    restarts: 0,
    latencyMs: null,
    startMs: null,
    strayLines: 0,
    lastFailure: null,
  };
  private seenAt: number | undefined;
  private burst = { startedAt: Number.NEGATIVE_INFINITY, lines: 0 };

  constructor(private readonly options: Pick<RelayOptions, 'clock' | 'recorder' | 'redactor' | 'diagnose'>) {}

  get facts(): JournalFacts {
    return { ...this.tally, lastSeen: this.seenAt === undefined ? null : new Date(this.seenAt).toISOString() };
  }

  restore({ lastSeen, ...tally }: JournalFacts): void {
    Object.assign(this.tally, tally);
    this.seenAt = lastSeen === null ? undefined : Date.parse(lastSeen);
  }

  heard(): void {
    this.seenAt = Date.now();
  }

  measured(latencyMs: number): void {
    this.tally.latencyMs = Math.round(latencyMs * 100) / 100;
  }

  note(type: EventType, message: string, pid?: number): void {
    this.options.recorder.event({ type, pid, message: printable(this.options.redactor.text(message)) });
  }

  connected(startMs: number, pid: number | undefined): void {
    this.tally.startMs = Math.round(startMs);
    this.note('connect', `Answered after ${this.tally.startMs} ms.`, pid);
  }

  stray(line: string): void {
    this.tally.strayLines++;
    const now = this.options.clock.now();
    if (now - this.burst.startedAt >= STRAY_BURST_EVERY_MS) this.burst = { startedAt: now, lines: 0 };
    if (++this.burst.lines <= STRAY_BURST) this.note('stray-output', truncate(this.options.redactor.text(line), 500));
  }

  examine(symptom: Symptom, phase: Phase): Required<Pick<ServerFailure, 'diagnosis'>> & ServerFailure {
    const { redactor, diagnose } = this.options;
    // Redacted first, since a secret that has been cut short can no longer be recognised.
    const clean = (text: string | undefined): string | undefined =>
      text && redactor.text(printable(redactor.text(text)));
    const seen = {
      ...symptom,
      stderr: clean(symptom.stderr),
      stdout: clean(symptom.stdout),
      errorReply: clean(symptom.errorReply),
      httpBody: clean(symptom.httpBody),
    };
    return {
      happened: printable(redactor.text(whatHappened(seen))),
      diagnosis: redactor.data(diagnose(seen, phase)),
      exitCode: seen.exitCode,
      signal: seen.signal,
      stderr: seen.stderr?.slice(-STORED_STDERR),
    };
  }

  lost({ happened, ...failure }: ServerFailure, hung: boolean, pid: number | undefined): void {
    if (failure.diagnosis) this.tally.lastFailure = { ...failure.diagnosis, time: new Date().toISOString() };
    this.tally.latencyMs = null;
    this.options.recorder.event({ type: hung ? 'hang' : 'drop', message: `The server ${happened}.`, pid, ...failure });
  }

  changed(status: SupervisorStatus, previous: SupervisorStatus, input: SupervisorEvent): void {
    const { state, failures } = status;
    const expected = input.type === 'down' && input.retryClass === 'expected';
    if (state === 'starting' && previous.state !== 'idle' && !expected) {
      this.tally.restarts++;
      const reason =
        input.type === 'restart'
          ? (input.reason ?? 'on request')
          : input.type === 'demand'
            ? 'for a new request'
            : 'automatically';
      this.note('restart', `Restarting ${reason}.`);
    }
    if (state === 'degraded') this.note('degraded', 'It is not answering health checks, and is being given time.');
    if (state === 'connected' && isUp(previous)) this.note('connect', 'It is answering again.');
    if (state === 'stopped' && previous.state !== 'idle') this.note('stop', 'The client disconnected.');
    if (state === 'failed') {
      const { lastFailure } = this.tally;
      const why = lastFailure?.permanent ? 'a restart would not help' : `it failed ${failures} times in a row`;
      this.note('failed', `Gave up for now, as ${why}. ${lastFailure?.summary ?? ''}`.trim());
    }
  }
}
