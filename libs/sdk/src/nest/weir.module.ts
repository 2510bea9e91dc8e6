import { type DynamicModule, type FactoryProvider, Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { Weir } from '@weir/sdk';
import { MODULE_OPTIONS, QuotaGuard, type WeirModuleOptions } from './quota.guard';

export type WeirModuleAsyncOptions = Pick<DynamicModule, 'imports'> &
  Pick<FactoryProvider<WeirModuleOptions>, 'useFactory' | 'inject'>;

/** Guards the application's routes, and provides `Weir` to every module. */
@Module({})
export class WeirModule {
  static forRoot(options: WeirModuleOptions = {}): DynamicModule {
    return WeirModule.forRootAsync({ useFactory: () => options });
  }

  static forRootAsync({ imports, useFactory, inject }: WeirModuleAsyncOptions): DynamicModule {
    return {
      module: WeirModule,
      global: true,
      imports,
      providers: [
        { provide: MODULE_OPTIONS, useFactory, inject },
        {
          provide: Weir,
          useFactory: (options: WeirModuleOptions) => new Weir(options),
          inject: [MODULE_OPTIONS],
        },
        { provide: APP_GUARD, useClass: QuotaGuard },
      ],
      exports: [Weir, MODULE_OPTIONS],
    };
  }
}
