import { unwatchFile, watchFile } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { loadSettingsInForce } from '../../src/config/load.ts';
import { configFile } from '../../src/config/settings.ts';
import { ensureToken } from '../../src/config/token.ts';
import { codeOf, messageOf } from '../../src/core/errors.ts';
import type { Context } from '../../src/servers/context.ts';
import { createApp, type DashboardApp } from './app.ts';

const CHECK_EVERY_MS = 1000;

/** Holds the dashboard's port whenever it is free. Any number of managers may run; when one leaves, another takes over. */
export class DashboardHost {
  /** 0 is off. */
  port: number;
  private held: { server: Server; dashboard: DashboardApp } | undefined;
  private retry: NodeJS.Timeout | undefined;
  private lastStep: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  /** Without `fixedPort`, it follows `dashboardPort` as the config is edited. */
  constructor(
    readonly context: Context,
    private readonly fixedPort?: number,
  ) {
    this.port = fixedPort ?? loadSettingsInForce(context).settings.dashboardPort;
  }

  get isServing(): boolean {
    return this.held !== undefined;
  }

  /** Resolves to why the port could not be had just now, if it could not. A taken one is tried again until `close`. */
  open(): Promise<string | undefined> {
    if (this.fixedPort === undefined) {
      watchFile(configFile(this.context.stateDir), { interval: CHECK_EVERY_MS, persistent: false }, this.followConfig);
    }
    return this.inTurn(() => this.take());
  }

  close(): Promise<void> {
    this.isClosed = true;
    unwatchFile(configFile(this.context.stateDir), this.followConfig);
    return this.inTurn(() => this.leave());
  }

  private inTurn<T>(step: () => Promise<T>): Promise<T> {
    const done = this.lastStep.then(step);
    this.lastStep = done.catch(() => {});
    return done;
  }

  private readonly followConfig = (): void => {
    void this.inTurn(async () => {
      const { settings, problems } = loadSettingsInForce(this.context);
      // A half-saved config must not move the page that would show its fault.
      if (problems.length > 0 || settings.dashboardPort === this.port) return;
      await this.leave();
      this.port = settings.dashboardPort;
      await this.take();
    });
  };

  private async take(): Promise<string | undefined> {
    if (this.isClosed || this.isServing || this.port === 0) return undefined;
    const server = createServer();
    for (const kind of ['gateway', 'dashboard'] as const) {
      try {
        ensureToken(this.context.stateDir, kind);
      } catch {
        // Names and states are still served. What needs the token is refused, with the file's name.
      }
    }
    try {
      await new Promise<void>((resolve, reject) => server.on('error', reject).listen(this.port, '127.0.0.1', resolve));
    } catch (error) {
      if (codeOf(error) !== 'EADDRINUSE') return messageOf(error);
      this.retry = setTimeout(() => void this.inTurn(() => this.take()), CHECK_EVERY_MS);
      return `Another process holds port ${this.port}.`;
    }
    const dashboard = createApp({ ...this.context, caller: {} }, this.port);
    server.on('request', dashboard.listener);
    this.held = { server, dashboard };
    return undefined;
  }

  private async leave(): Promise<void> {
    const { held } = this;
    clearTimeout(this.retry);
    this.held = undefined;
    held?.server.close();
    await held?.dashboard.close();
    held?.server.closeAllConnections();
  }
}
