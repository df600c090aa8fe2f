import type { Environment } from '../../src/core/servers.ts';
import type { ProcessSample, StopPolicy } from '../../src/protocol/upstream.ts';
import type { Child } from './child.ts';
import { type Container, killContainer } from './container.ts';
import { NOTHING_TO_DO, writeOrders } from './orders.ts';
import { sampleOf } from './sample.ts';
import { ProcessTree, type Reach } from './tree.ts';

/** What the server started with a message has usually taken its place by then. */
const LOOK_AFTER_MS = 50;

export interface GuardOptions {
  child: Child;
  env: Environment;
  container: Container | undefined;
  policy: StopPolicy;
}

/**
 * Sees to it that nothing of one server outlives us by long. While we run, `release` ends its tree and its container.
 * Should we leave first or be killed, a watchdog that waits on a pipe from us does the same.
 */
export class Guard {
  policy: StopPolicy;
  private tree: ProcessTree | undefined;
  private deadline: number | undefined;
  private lookTimer: NodeJS.Timeout | undefined;
  private lookedAt = 0;

  constructor(private readonly options: GuardOptions) {
    this.policy = options.policy;
  }

  async watch(reach: Reach): Promise<void> {
    const { platform, pid: root, isOlder } = this.options.child;
    const pipes = platform.details.identifiesPipes ? await platform.details.pipes(root) : [];
    this.tree = new ProcessTree({ root, reach, known: {}, pipes }, platform, () => this.instruct(), isOlder);
    this.instruct();
  }

  rootEnded(): void {
    this.tree?.rootEnded();
  }

  setPolicy(policy: StopPolicy): void {
    this.policy = policy;
    this.instruct();
  }

  /** The grace has begun, and goes on running if we are killed. */
  setDeadline(deadline: number): void {
    this.deadline = deadline;
    this.instruct();
  }

  async sample(): Promise<ProcessSample | undefined> {
    const { tree } = this;
    const found = await tree?.look();
    return tree && found && sampleOf(tree.state.root, found, this.options.child.platform.details);
  }

  /** The server has been at work, and may have started something that leaves its session. Many messages share one look. */
  lookSoon(): void {
    const { lookEveryMs } = this.options.child.platform;
    if (lookEveryMs === undefined) return;
    this.lookTimer ??= setTimeout(
      () => {
        this.lookTimer = undefined;
        this.lookedAt = Date.now();
        void this.tree?.look();
      },
      Math.max(LOOK_AFTER_MS, this.lookedAt + lookEveryMs - Date.now()),
    ).unref();
  }

  /** To be called while the server still runs, if it does: its children lose their parent with it. */
  async takeStock(): Promise<void> {
    await this.tree?.look();
    await this.tree?.adoptPipeHolders();
  }

  async isGone(): Promise<boolean> {
    return (await this.tree?.isGone(this.policy.stopDetached)) ?? true;
  }

  async release(killAfterMs: number): Promise<void> {
    const { container, env } = this.options;
    await this.tree?.terminate({ ...this.policy, killAfterMs });
    if (container) await killContainer(container, env);
    this.close(NOTHING_TO_DO);
  }

  /** Leaves the rest to the watchdog. */
  handOver(): Promise<void> {
    return new Promise((resolve) => this.close('', resolve));
  }

  private close(lastLine: string, closed?: () => void): void {
    clearTimeout(this.lookTimer);
    this.tree = undefined;
    const { watchdog, dispose } = this.options.child;
    if (watchdog) watchdog.end(lastLine, closed);
    else closed?.();
    dispose?.();
  }

  private instruct(): void {
    const { tree, policy, deadline } = this;
    const { container, child } = this.options;
    const toKill = container && { idFile: container.idFile, kill: container.kill };
    if (tree) child.watchdog?.write(writeOrders({ tree: tree.state, policy, deadline, container: toKill }));
  }
}
