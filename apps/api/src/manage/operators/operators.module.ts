import { Module } from '@nestjs/common';
import { AccessModule } from '../../access/access.module';
import { ChangesModule } from '../../catalog/changes/changes.module';
import { AccessTokensModule } from '../access-tokens/access-tokens.module';
import { WebhooksModule } from '../webhooks/webhooks.module';
import { AuthController } from './auth.controller';
import { Credentials } from './credentials.service';
import { ExpiryJob } from './expiry.job';
import { Links } from './links.service';
import { OperatorsController } from './operators.controller';
import { Operators } from './operators.service';
import { Sessions } from './sessions.service';
import { SingleSignOn } from './single-sign-on.service';
import { Throttle } from './throttle.service';

@Module({
  imports: [AccessModule, AccessTokensModule, ChangesModule, WebhooksModule],
  controllers: [AuthController, OperatorsController],
  providers: [Credentials, ExpiryJob, Links, Operators, Sessions, SingleSignOn, Throttle],
  exports: [Links],
})
export class OperatorsModule {}
