import { Module } from '@nestjs/common';
import { ChangesModule } from '../../catalog/changes/changes.module';
import { Sender } from './sender.service';
import { WebhooksController } from './webhooks.controller';
import { WebhookJobs } from './webhooks.jobs';
import { Webhooks } from './webhooks.service';

@Module({
  imports: [ChangesModule],
  controllers: [WebhooksController],
  providers: [Sender, WebhookJobs, Webhooks],
  exports: [Webhooks],
})
export class WebhooksModule {}
