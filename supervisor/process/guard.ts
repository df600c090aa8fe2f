import type { execa as Execa } from 'execa';
import type { StdioLaunch } from '../../src/core/servers.ts';
import type { ProcessSample, StopPolicy } from '../../src/protocol/upstream.ts';
import { bundleFile } from '../../src/system/bundles.ts';
import { type Container, killContainer } from './container.ts';
import { NOTHING_TO_DO, writeOrders } from './orders.ts';
import type { ProcessPlatform } from './platform.ts';
import { sampleOf } from './sample.ts';
import { ProcessTree, type Reach } from './tree.ts';

/** What the server started with a message has usually taken its place by then. */
const LOOK_AFTER_MS = 50;

export interface GuardOptions {
  execa: typeof Execa;
  platform: ProcessPlatform;
  launch: StdioLaunch;
  container: Container | undefined;
  policy: StopPolicy;
}

/**
 * Sees to it that nothing of one server outlives us by long. While we run, `release` ends its tree and its container.
 * Should we leave first or be killed, a watchdog that waits on a pipe from us has the reaper do the same. Make it before
 * the server, to leave no gap.
 */
export class Guard {
  policy: StopPolicy;
  private readonly watchdog: NodeJS.WritableStream;
  private tree: ProcessTree | undefined;
  private deadline: number | undefined;
  private lookTimer: NodeJS.Timeout | undefined;
  private lookedAt = 0;

  constructor(private readonly options: GuardOptions) {
    const { execa, platform, launch, container, policy } = options;
    this.policy = policy;
    const [command = '', ...args] = platform.watchdog([process.execPath, bundleFile('reaper')]);
    const watchdog = execa(command, args, {
      stdin: 'pipe',
      stdout: 'ignore',
      stderr: 'ignore',
      // The Node that runs us may be an editor's own.
      env: { ...(container && launch.env), NODE_OPTIONS: '', ELECTRON_RUN_AS_NODE: '1' },
      extendEnv: !platform.hasGroups,
      cwd: '/',
      detached: true,
      reject: false,
    });
    watchdog.unref();
    this.watchdog = watchdog.stdin.on('error', () => {});
  }

  async watch(root: number, reach: Reach): Promise<void> {
    const { platform } = this.options;
    const pipes = platform.details.identifiesPipes ? await platform.details.pipes(root) : [];
    this.tree = new ProcessTree({ root, reach, known: {}, pipes }, platform, () => this.instruct());
    this.instruct();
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
    return tree && found && sampleOf(tree.state.root, found, this.options.platform.details);
  }

  /** The server has been at work, and may have started something that leaves its session. Many messages share one look. */
  lookSoon(): void {
    this.lookTimer ??= setTimeout(
      () => {
        this.lookTimer = undefined;
        this.lookedAt = Date.now();
        void this.tree?.look();
      },
      Math.max(LOOK_AFTER_MS, this.lookedAt + this.options.platform.lookEveryMs - Date.now()),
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
    const { container, launch } = this.options;
    await this.tree?.terminate({ ...this.policy, killAfterMs });
    if (container) await killContainer(container, launch.env);
    this.close(NOTHING_TO_DO);
  }

  /** Leaves the rest to the reaper. */
  handOver(): Promise<void> {
    return new Promise((resolve) => this.close('', resolve));
  }

  private close(lastLine: string, closed?: () => void): void {
    clearTimeout(this.lookTimer);
    this.tree = undefined;
    this.watchdog.end(lastLine, closed);
  }

  private instruct(): void {
    const { tree, policy, deadline } = this;
    const { container } = this.options;
    const toKill = container && { idFile: container.idFile, kill: container.kill };
    if (tree) this.watchdog.write(writeOrders({ tree: tree.state, policy, deadline, container: toKill }));
  }
}
