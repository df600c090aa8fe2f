import { homedir } from 'node:os';
import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isUp } from '../../../supervisor/transition.ts';
import { within } from '../../core/clock.ts';
import type { Launch } from '../../core/servers.ts';
import { count, oneLine } from '../../core/text.ts';
import type { Message } from '../../protocol/message.ts';
import { toolNameOf } from '../../protocol/methods.ts';
import { isFile } from '../../system/disk.ts';
import type { Relay } from '../routing/relay.ts';
import { type Activity, OwnWrites } from './own-writes.ts';
import { isCode, targetsOf } from './targets.ts';
import { WatchedTree } from './tree.ts';

/** A save or a build is over when nothing has been written for this long. */
const QUIET_MS = 300;
/** How long a call waits for a burst to end, before the old server takes it. */
const CALL_WAITS_MS = 5000;

/** Restarts a relay's server when its files change. */
export class SourceWatch {
  private tree: WatchedTree | undefined;
  private followed: unknown;
  private readonly ownWrites = new OwnWrites();
  /** The files that the running server may not have seen, each with its stamp from before. */
  private readonly changes = new Map<string, string | undefined>();
  private readonly said = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private heldCalls: (() => void)[] = [];

  /** `relay` is asked for late, as a cache that needs `fingerprint` is made before it. */
  constructor(
    private readonly relay: () => Relay,
    private readonly note: (message: string) => void,
  ) {}

  get fingerprint(): string | undefined {
    return this.tree?.fingerprint;
  }

  /** Takes on the option and the launch as they are now. */
  follow(option: boolean | readonly string[] | undefined, launch: Launch | undefined): void {
    if (isDeepStrictEqual([option, launch], this.followed)) return;
    this.followed = [option, launch];
    const targets = option && launch ? targetsOf(option, launch, homedir()) : undefined;
    if (option && launch && !targets)
      this.say('"watch" finds no source of this server on this machine. List its paths.');
    if (isDeepStrictEqual(targets, this.tree?.targets)) return;
    this.tree?.close();
    this.changes.clear();
    this.tree =
      targets &&
      new WatchedTree(targets, {
        changed: (file, before) => this.changed(file, before),
        trouble: (problem) => this.say(problem),
      });
    if (targets) this.note(`Watching ${targets.roots.join(', ')}.`);
  }

  /** A process is about to start, for whatever reason. */
  starting(): void {
    this.ownWrites.started(performance.now());
  }

  /** A call that follows a save is meant for the new code. Undefined where it need not wait. */
  beforeCall(request: Message): Promise<void> | undefined {
    this.ownWrites.called(toolNameOf(request) ?? request.method, performance.now());
    if (this.changes.size === 0) return undefined;
    // The call in hand may be waiting for this one.
    if (this.activity() === 'call') return undefined;
    if (!this.timer) this.settleIn(0);
    return within(CALL_WAITS_MS, new Promise((resolve) => this.heldCalls.push(() => resolve(undefined)))).then(
      () => {},
    );
  }

  private activity(): Activity {
    const { status, requests, journal } = this.relay();
    if (status.state === 'starting') return 'start';
    if (isUp(status)) return requests.working > 0 ? 'call' : 'rest';
    // We may hear of a write after the end of the process that made it.
    return Date.now() - Date.parse(journal.facts.lastFailure?.time ?? '') < QUIET_MS ? 'rest' : 'down';
  }

  private isSource(file: string): boolean {
    return isCode(file) || this.tree?.targets.roots.includes(file) === true;
  }

  private changed(file: string, before: string | undefined): void {
    const isSource = this.isSource(file);
    const isNew = before === undefined;
    if (this.ownWrites.isOwn({ file, isSource, isNew, activity: this.activity(), now: performance.now() })) {
      this.changes.delete(file);
      const written = isSource ? file : this.ownWrites.subjectOf(file);
      this.say(`The server seems to write ${written} itself, so that does not restart it.`);
      return;
    }
    if (!this.changes.has(file)) this.changes.set(file, before);
    this.settleIn(QUIET_MS);
  }

  private settleIn(delayMs: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.restartIfDue();
      for (const release of this.heldCalls.splice(0)) release();
    }, delayMs).unref();
  }

  private restartIfDue(): void {
    const { tree, changes, ownWrites } = this;
    // An editor's or a compiler's scratch file has come and gone.
    for (const [file, before] of changes) if (tree?.stampOf(file) === before) changes.delete(file);
    const files = [...changes.keys()];
    const [first] = files;
    const { entry } = tree?.targets ?? {};
    // Between a build's clean-up and its output, the old server is the only one that can run.
    if (first === undefined || (entry !== undefined && !isFile(entry))) return;
    if (this.activity() === 'call') {
      this.settleIn(QUIET_MS);
      return;
    }
    const { supervisor, recovery, state } = this.relay();
    if (state.isOff) return;
    const now = performance.now();
    if (
      ownWrites.mayLoop(
        files.some((file) => this.isSource(file)),
        now,
      )
    ) {
      this.say('Its files change after each start, perhaps by its own hand, so the next restart waits for a call.');
      return;
    }
    if (state.isLeaving) return;
    changes.clear();
    ownWrites.restarting(now);
    const others = files.length > 1 ? ` and ${count(files.length - 1, 'other file')}` : '';
    supervisor.dispatch({ type: 'restart', reason: `because ${oneLine(basename(first))}${others} changed` });
    recovery.abandon({ happened: 'was restarted because its files changed' });
  }

  private say(message: string): void {
    if (!this.said.has(message)) this.note(message);
    this.said.add(message);
  }
}
