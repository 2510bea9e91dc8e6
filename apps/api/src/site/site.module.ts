import { Module, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import { existsSync } from 'node:fs';
import { Settings } from '../platform/settings';
import { sitePlugin } from './site.plugin';

/** Serves the dashboard at `/`, if it has been built. */
@Module({})
export class SiteModule implements OnModuleInit {
  constructor(
    private readonly adapterHost: HttpAdapterHost,
    private readonly settings: Settings,
  ) {}

  onModuleInit(): void {
    const root = this.settings.asset('dashboard');
    if (!existsSync(root)) return;
    this.adapterHost.httpAdapter.getInstance<FastifyInstance>().register(sitePlugin, { root });
  }
}
