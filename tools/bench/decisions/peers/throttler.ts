// NestJS on Fastify and @nestjs/throttler on Redis: one limit on the key.
import 'reflect-metadata';
import { ThrottlerStorageRedisService } from '@nest-lab/throttler-storage-redis';
import { Controller, HttpCode, Module, Post, UseGuards } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { ThrottlerGuard, ThrottlerModule } from '@nestjs/throttler';
import { Redis } from 'ioredis';

@Controller()
class CheckController {
  @Post('/v1/check')
  @HttpCode(200)
  @UseGuards(ThrottlerGuard)
  check() {
    return { allowed: true };
  }
}

const throttler = ThrottlerModule.forRoot({
  throttlers: [{ limit: 1e9, ttl: 60_000 }],
  getTracker: (request) => request.body.key,
  storage: new ThrottlerStorageRedisService(
    new Redis(process.env.REDIS_URL!, { enableAutoPipelining: true }),
  ),
});

@Module({ imports: [throttler], controllers: [CheckController] })
class PeerModule {}

const app = await NestFactory.create(PeerModule, new FastifyAdapter(), { logger: false });
await app.listen(0, '127.0.0.1');
console.log(`listening on ${await app.getUrl()}`);
