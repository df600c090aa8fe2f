import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { Socket } from 'node:net';
import { loadSettingsInForce } from '../../src/config/load.ts';
import { configFile } from '../../src/config/settings.ts';
import { ensureToken } from '../../src/config/token.ts';
import { codeOf, messageOf } from '../../src/core/errors.ts';
import type { Context } from '../../src/servers/context.ts';
import { FileChanges } from '../../src/system/file-changes.ts';
import { accessFolder } from './access/folder.ts';
import type { DashboardApp } from './app.ts';
import { acceptStandbys, type Standbys, standBy } from './standby.ts';

/** For a port whose holder will not say when it leaves: another program, or an older manager. */
const RETRY_MS = { least: 50, most: 15_000 };
/** By then a manager that has just won the port has its socket. */
const STRANGER_AFTER_MS = 800;
/** For a system that has no file watcher to spare. */
const CHECK_CONFIG_EVERY_MS = 60_000;

interface HostOptions {
  /** Called at the first request. */
  loadApp(): Promise<typeof import('./app.ts')>;
  /** Without one, the host follows `dashboardPort` as the config is edited. */
  fixedPort?: number;
}

interface HeldPort {
  server: Server;
  standbys?: Standbys;
  app?: Promise<DashboardApp>;
}

/**
 * Holds the dashboard's port whenever it is free. Any number of managers may run; when one leaves, another takes over.
 * An open host keeps its process alive, even while the config turns the dashboard off.
 */
export class DashboardHost {
  /** 0 is off. */
  port: number;
  private held: HeldPort | undefined;
  private standby: Socket | undefined;
  private retry: NodeJS.Timeout | undefined;
  private configCheck: NodeJS.Timeout | undefined;
  private lastStep: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  constructor(
    readonly context: Context,
    private readonly options: HostOptions,
  ) {
    this.port = options.fixedPort ?? loadSettingsInForce(context).settings.dashboardPort;
  }

  get isServing(): boolean {
    return this.held !== undefined;
  }

  /** Resolves to why the port could not be had just now, if it could not. A taken one is awaited until `close`. */
  open(): Promise<string | undefined> {
    if (this.options.fixedPort === undefined) {
      const config = new FileChanges(configFile(this.context.stateDir), () => this.followConfig());
      config.watch();
      this.configCheck = setInterval(() => config.check(), CHECK_CONFIG_EVERY_MS);
    }
    return this.inTurn(() => this.take());
  }

  close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.configCheck);
    return this.inTurn(() => this.leave());
  }

  private inTurn<T>(step: () => Promise<T>): Promise<T> {
    const done = this.lastStep.then(step);
    this.lastStep = done.catch(() => {});
    return done;
  }

  private followConfig(): void {
    void this.inTurn(async () => {
      const { settings, problems } = loadSettingsInForce(this.context);
      // A half-saved config must not move the page that would show its fault.
      if (problems.length > 0 || settings.dashboardPort === this.port) return;
      await this.leave();
      this.port = settings.dashboardPort;
      await this.take();
    });
  }

  private async take(retryMs = RETRY_MS.least): Promise<string | undefined> {
    if (this.isClosed || this.isServing || this.port === 0) return undefined;
    clearTimeout(this.retry);
    try {
      await this.listen();
      return undefined;
    } catch (error) {
      if (codeOf(error) !== 'EADDRINUSE') return messageOf(error);
    }
    const tryIn = (delayMs: number, nextMs: number): void => {
      this.retry = setTimeout(() => void this.inTurn(() => this.take(nextMs)), delayMs);
    };
    const [{ stateDir }, port] = [this.context, this.port];
    const standby = await standBy(stateDir, port);
    this.standby = standby?.on('close', () => {
      // The system may close a killed holder's port a moment after its other sockets.
      if (this.standby === standby) tryIn(RETRY_MS.least, RETRY_MS.least);
    });
    if (!standby) tryIn(retryMs, Math.min(retryMs * 2, RETRY_MS.most));
    if (!standby && retryMs >= STRANGER_AFTER_MS && existsSync(accessFolder(stateDir, port))) {
      this.options
        .loadApp()
        .then((app) => app.lockIfStranger(stateDir, port))
        .catch(() => {});
    }
    return `Another process holds port ${port}.`;
  }

  private async listen(): Promise<void> {
    const { context, port } = this;
    const server = createServer();
    for (const kind of ['gateway', 'dashboard'] as const) {
      try {
        ensureToken(context.stateDir, kind);
      } catch {
        // Names and states are still served. What needs the token is refused, with the file's name.
      }
    }
    const held: HeldPort = { server };
    let answer: RequestListener = (request, response) => {
      held.app ??= this.options.loadApp().then(({ createApp }) => createApp({ ...context, caller: {} }, port));
      held.app.then(
        ({ listener }) => {
          answer = listener;
          // The gateway would wait for ever for the end of a request that has been given up.
          if (!request.destroyed) listener(request, response);
        },
        () => response.writeHead(500).end(),
      );
    };
    server.on('request', (request, response) => answer(request, response)).on('error', () => {});
    await once(server.listen(port, '127.0.0.1'), 'listening');
    this.held = held;
    held.standbys = await acceptStandbys(context.stateDir, port);
  }

  private async leave(): Promise<void> {
    const { held } = this;
    clearTimeout(this.retry);
    this.standby?.destroy();
    [this.held, this.standby] = [undefined, undefined];
    held?.standbys?.refuse();
    held?.server.close();
    held?.standbys?.release();
    await held?.app?.then(
      (app) => app.close(),
      () => {},
    );
    held?.server.closeAllConnections();
  }
}
