import { Body, Controller, Query, Redirect, Req, Res } from '@nestjs/common';
import {
  type BodyOf,
  type Link,
  type QueryOf,
  type Routes,
  routes,
  type Session,
} from '@weir/contracts';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Caller } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import { Credentials } from './credentials.service';
import { Links } from './links.service';
import { Sessions } from './sessions.service';
import { SingleSignOn } from './single-sign-on.service';

@Controller()
export class AuthController {
  constructor(
    private readonly credentials: Credentials,
    private readonly links: Links,
    private readonly sessions: Sessions,
    private readonly singleSignOn: SingleSignOn,
  ) {}

  @Serve(routes.getSession)
  getSession(@Req() request: FastifyRequest): Promise<Session> {
    return this.sessions.current(request);
  }

  @Serve(routes.signIn)
  async signIn(
    @Body() body: BodyOf<Routes['signIn']>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Session> {
    return this.sessions.start(await this.credentials.signIn(body, reply), reply);
  }

  @Serve(routes.signOut)
  signOut(@Res({ passthrough: true }) reply: FastifyReply): Promise<void> {
    return this.sessions.end(reply);
  }

  /** The change ends every session, so the browser that made it gets a new one. */
  @Serve(routes.changePassword)
  async changePassword(
    @CurrentCaller() caller: Caller,
    @Body() body: BodyOf<Routes['changePassword']>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<void> {
    await this.sessions.start(await this.credentials.changePassword(caller, body, reply), reply);
  }

  @Serve(routes.inspectLink)
  inspectLink(@Body() { token }: BodyOf<Routes['inspectLink']>): Promise<Link> {
    return this.links.inspect(token);
  }

  @Serve(routes.redeemLink)
  async redeemLink(
    @Body() body: BodyOf<Routes['redeemLink']>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Session> {
    return this.sessions.start(await this.credentials.redeem(body), reply);
  }

  @Serve(routes.startSingleSignOn)
  @Redirect()
  async startSingleSignOn(
    @Query() { next }: QueryOf<Routes['startSingleSignOn']>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<{ url: string }> {
    return { url: await this.singleSignOn.start(reply, next) };
  }

  @Serve(routes.finishSingleSignOn)
  @Redirect()
  async finishSingleSignOn(
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<{ url: string }> {
    return { url: await this.singleSignOn.finish(reply) };
  }
}
