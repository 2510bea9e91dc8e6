import { Module } from '@nestjs/common';
import { ChangesModule } from '../../catalog/changes/changes.module';
import { AccessTokensController } from './access-tokens.controller';
import { AccessTokens } from './access-tokens.service';

@Module({
  imports: [ChangesModule],
  controllers: [AccessTokensController],
  providers: [AccessTokens],
  exports: [AccessTokens],
})
export class AccessTokensModule {}
