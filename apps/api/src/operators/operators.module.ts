import { Module } from '@nestjs/common';
import { AccessModule } from '../access/access.module';
import { ChangesModule } from '../changes/changes.module';
import { AuthController } from './auth.controller';
import { Credentials } from './credentials.service';
import { ExpiryChore } from './expiry.chore';
import { Links } from './links.service';
import { OperatorsController } from './operators.controller';
import { Operators } from './operators.service';
import { Sessions } from './sessions.service';
import { SingleSignOn } from './single-sign-on.service';
import { Throttle } from './throttle.service';

@Module({
  imports: [AccessModule, ChangesModule],
  controllers: [AuthController, OperatorsController],
  providers: [Credentials, ExpiryChore, Links, Operators, Sessions, SingleSignOn, Throttle],
  exports: [Links],
})
export class OperatorsModule {}
