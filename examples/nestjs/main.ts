import 'reflect-metadata';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { AppModule } from './app.module';

const app = await NestFactory.create(AppModule, new FastifyAdapter());
await app.listen(process.env.APP_PORT ?? 3000, '127.0.0.1');
console.log(`Try: curl -i ${await app.getUrl()}/search -H 'X-API-Key: wk_…'`);
