import { Module } from '@nestjs/common';
import { AccessModule } from './access/access.module';
import { ApplyModule } from './apply/apply.module';
import { BalancesModule } from './balances/balances.module';
import { BooksModule } from './books/books.module';
import { DecisionsModule } from './decisions/decisions.module';
import { ErasureModule } from './erasure/erasure.module';
import { HealthModule } from './health/health.module';
import { AccessTokensModule } from './manage/access-tokens/access-tokens.module';
import { AuditModule } from './manage/audit/audit.module';
import { KeysModule } from './manage/keys/keys.module';
import { OperatorsModule } from './manage/operators/operators.module';
import { PlansModule } from './manage/plans/plans.module';
import { PriceListsModule } from './manage/price-lists/price-lists.module';
import { TenantsModule } from './manage/tenants/tenants.module';
import { WebhooksModule } from './manage/webhooks/webhooks.module';
import { OpenApiModule } from './openapi/openapi.module';
import { PortalModule } from './portal/portal.module';
import { SiteModule } from './site/site.module';

@Module({
  imports: [
    BooksModule,
    AccessModule,
    AccessTokensModule,
    ApplyModule,
    AuditModule,
    BalancesModule,
    DecisionsModule,
    ErasureModule,
    HealthModule,
    KeysModule,
    OpenApiModule,
    OperatorsModule,
    PlansModule,
    PortalModule,
    PriceListsModule,
    SiteModule,
    TenantsModule,
    WebhooksModule,
  ],
})
export class AppModule {}
