import { Module } from '@nestjs/common';
import { ChangesModule } from '../changes/changes.module';
import { Alerts } from './alerts.service';
import { Sender } from './sender.service';
import { WebhookChores } from './webhooks.chores';
import { WebhooksController } from './webhooks.controller';
import { Webhooks } from './webhooks.service';

@Module({
  imports: [ChangesModule],
  controllers: [WebhooksController],
  providers: [Alerts, Sender, WebhookChores, Webhooks],
})
export class WebhooksModule {}
