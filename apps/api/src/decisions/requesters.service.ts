import { Injectable } from '@nestjs/common';
import type { GateSettings, Role } from '@weir/contracts';
import type { FastifyRequest } from 'fastify';
import type { Socket } from 'node:net';
import {
  Authenticator,
  bearerOf,
  SETTING_ADMIN,
  unauthorized,
} from '../access/authenticator.service';
import { authorize } from '../access/caller';
import { Directory } from '../catalog/directory/directory.service';
import { sha256 } from '../platform/ids';
import type { Requester } from './metering/call';

export interface Enforcer extends Requester {
  role: Role;
  gate?: GateSettings | null;
}

/** Undefined if the token is not cached and Postgres is away. */
type Found = Enforcer | undefined;

function permitted(requester: Enforcer | null): Enforcer {
  if (!requester) throw unauthorized();
  if (requester.role === 'viewer') authorize({ ...SETTING_ADMIN, ...requester }, 'decide');
  return requester;
}

/** Authenticates the callers of decisions, from the directory's cache and so mostly without waiting. */
@Injectable()
export class Requesters {
  /** A connection mostly sends one token, which is then hashed once. */
  private readonly lastTokens = new WeakMap<Socket, { token: string; hash: string }>();

  constructor(
    private readonly authenticator: Authenticator,
    private readonly directory: Directory,
  ) {}

  of(request: FastifyRequest): Found | Promise<Found> {
    const token = bearerOf(request.headers.authorization);
    if (token) return this.withToken(token, request.socket);
    return this.authenticator.authenticate(request).then(permitted);
  }

  withToken(token: string, connection: Socket): Found | Promise<Found> {
    const hash = this.hashOf(token, connection);
    const admin = this.authenticator.settingAdmin(hash);
    if (admin) return admin;
    const cached = this.directory.cache.token(hash);
    if (cached !== undefined) return permitted(cached);
    return this.directory.token(hash).then(permitted, () => undefined);
  }

  private hashOf(token: string, connection: Socket): string {
    let last = this.lastTokens.get(connection);
    if (last?.token !== token)
      this.lastTokens.set(connection, (last = { token, hash: sha256(token) }));
    return last.hash;
  }
}
