import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { Readiness } from '../health/readiness.service';
import { responseOn } from '../platform/http/request-timeouts';
import { Log } from '../platform/log';
import type { Settings } from '../platform/settings';

export const DEFAULT_DRAIN_MS = 1000;
/** After the drain, for a request to finish arriving. */
const ARRIVAL_MS = 2000;
/** After the last request, for usage to be written and the stores closed. */
export const CLOSING_MS = 15_000;
const SWEEP_MS = 100;

/** Shown without a stack. */
export class ShutdownError extends Error {}

/** Stops a process in bounded time, whatever its clients and its stores do. */
export class Shutdown {
  private readonly server: Server;
  private readonly sockets = new Set<Socket>();

  /** Make it before the app listens. */
  constructor(
    private readonly app: NestFastifyApplication,
    private readonly settings: Settings,
  ) {
    this.server = app.getHttpServer();
    this.server.on('connection', (socket) => {
      this.sockets.add(socket.once('close', () => this.sockets.delete(socket)));
    });
  }

  /** Keeps serving for a while, but has every client close its connection and go elsewhere. */
  async drain(): Promise<void> {
    const { env, embedded } = this.settings;
    this.app.get(Log).info('Shutting down');
    this.app.get(Readiness).draining = true;
    this.server.prependListener('request', (_request: unknown, response: ServerResponse) => {
      response.setHeader('connection', 'close');
    });
    await setTimeout(env.WEIR_DRAIN_MS ?? (embedded ? 0 : DEFAULT_DRAIN_MS));
  }

  async close(): Promise<void> {
    const giveUp = async (): Promise<never> => {
      await this.endConnections();
      await setTimeout(CLOSING_MS);
      throw new ShutdownError(
        'Weir stopped before it had saved its latest usage, as a store did not answer.',
      );
    };
    await Promise.race([this.app.close(), giveUp()]);
  }

  private async endConnections(): Promise<void> {
    const timeoutMs = this.settings.env.WEIR_SHUTDOWN_TIMEOUT_MS;
    const startedAt = performance.now();
    this.server.close();
    while (this.sockets.size > 0) {
      await setTimeout(SWEEP_MS);
      const waitedMs = performance.now() - startedAt;
      // A request that was already under way would leave its connection open for keep-alive.
      this.server.closeIdleConnections();
      if (waitedMs > timeoutMs) return this.server.closeAllConnections();
      if (waitedMs < ARRIVAL_MS) continue;
      for (const socket of this.sockets) if (!responseOn(socket)?.req.complete) socket.destroy();
    }
  }
}
