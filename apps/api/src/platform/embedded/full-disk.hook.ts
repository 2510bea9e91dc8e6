import { routes } from '@weir/contracts';
import type { FastifyInstance } from 'fastify';
import type { ProblemFilter } from '../http/problem.filter';
import { DiskFull, type DiskSpace } from './disk-space';

/**
 * Refuses calls and management while the disk is full. It also answers the management request whose
 * own query is waiting for space, which may be hours in coming. A decision under way is left to
 * finish, as it may have been charged.
 */
export function refuseWhileFull(
  fastify: FastifyInstance,
  space: DiskSpace,
  problems: ProblemFilter,
): void {
  fastify.addHook('onRequest', (request, reply, done) => {
    const { guarded, route } = request.routeOptions.config;
    if (space.isFull && route?.access === 'decide') {
      return problems.send(new DiskFull(), request, reply);
    }
    const manages = guarded ? route!.path.startsWith('/v1/') : route === routes.importKeys;
    if (!manages) return done();
    const serve = (): Promise<unknown> =>
      new Promise((resolve) => {
        reply.raw.once('close', resolve);
        done();
      });
    space.unlessFull(serve).catch((error: unknown) => {
      if (!reply.raw.headersSent) problems.send(error, request, reply);
    });
  });
}
