import { Global, Module } from '@nestjs/common';
import { AccessModule } from './access/access.module';
import { ApplyModule } from './apply/apply.module';
import { BalancesModule } from './balances/balances.module';
import { booksOf } from './books';
import { PreviewModule } from './books/preview/preview.module';
import { StatementsModule } from './books/statements/statements.module';
import { UsageModule } from './books/usage/usage.module';
import { DecisionsModule } from './decisions/decisions.module';
import { HealthModule } from './health/health.module';
import { AccessTokensModule } from './manage/access-tokens/access-tokens.module';
import { AuditModule } from './manage/audit/audit.module';
import { KeysModule } from './manage/keys/keys.module';
import { OperatorsModule } from './manage/operators/operators.module';
import { PlansModule } from './manage/plans/plans.module';
import { TenantsModule } from './manage/tenants/tenants.module';
import { WebhooksModule } from './manage/webhooks/webhooks.module';
import { OpenApiModule } from './openapi/openapi.module';
import { PortalModule } from './portal/portal.module';
import { SiteModule } from './site/site.module';
import { BOOKS } from './sync/book';

/** Hands the books to the ledger, which is a layer below them. */
@Global()
@Module({ providers: [{ provide: BOOKS, useValue: booksOf }], exports: [BOOKS] })
class BooksModule {}

@Module({
  imports: [
    BooksModule,
    AccessModule,
    AccessTokensModule,
    ApplyModule,
    AuditModule,
    BalancesModule,
    DecisionsModule,
    HealthModule,
    KeysModule,
    OpenApiModule,
    OperatorsModule,
    PlansModule,
    PortalModule,
    PreviewModule,
    SiteModule,
    StatementsModule,
    TenantsModule,
    UsageModule,
    WebhooksModule,
  ],
})
export class AppModule {}
