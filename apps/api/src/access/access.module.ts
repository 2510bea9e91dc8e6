import { Module } from '@nestjs/common';
import { APP_GUARD, APP_INTERCEPTOR } from '@nestjs/core';
import { DirectoryModule } from '../catalog/directory/directory.module';
import { AccessGuard } from './access.guard';
import { Authenticator } from './authenticator.service';
import { EarlyRefusal } from './early-refusal';
import { RequestTurns } from './request-turns';
import { RouteInterceptor } from './route.interceptor';

@Module({
  imports: [DirectoryModule],
  providers: [
    Authenticator,
    AccessGuard,
    EarlyRefusal,
    RequestTurns,
    { provide: APP_GUARD, useExisting: AccessGuard },
    { provide: APP_INTERCEPTOR, useClass: RouteInterceptor },
  ],
  exports: [Authenticator],
})
export class AccessModule {}
