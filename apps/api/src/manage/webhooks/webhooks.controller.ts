import { Body, Controller, Param, Query } from '@nestjs/common';
import {
  type BodyOf,
  type Delivery,
  type Page,
  type QueryOf,
  type ResponseOf,
  type Routes,
  routes,
  type Webhook,
} from '@weir/contracts';
import type { Caller } from '../../access/caller';
import { CurrentCaller, Serve } from '../../access/route.decorator';
import type { Committed } from '../../catalog/changes/changes.service';
import { Webhooks } from './webhooks.service';

@Controller()
export class WebhooksController {
  constructor(private readonly webhooks: Webhooks) {}

  @Serve(routes.createWebhook)
  create(
    @CurrentCaller() caller: Caller,
    @Body() body: BodyOf<Routes['createWebhook']>,
  ): Promise<Committed<ResponseOf<Routes['createWebhook']>>> {
    return this.webhooks.create(caller, body);
  }

  @Serve(routes.listWebhooks)
  list(
    @CurrentCaller() caller: Caller,
    @Query() query: QueryOf<Routes['listWebhooks']>,
  ): Promise<Page<Webhook>> {
    return this.webhooks.list(caller, query);
  }

  @Serve(routes.getWebhook)
  get(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Webhook> {
    return this.webhooks.get(caller, id);
  }

  @Serve(routes.updateWebhook)
  update(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: BodyOf<Routes['updateWebhook']>,
  ): Promise<Committed<Webhook>> {
    return this.webhooks.update(caller, id, body);
  }

  @Serve(routes.deleteWebhook)
  delete(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Committed<void>> {
    return this.webhooks.delete(caller, id);
  }

  @Serve(routes.rotateWebhook)
  rotate(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: BodyOf<Routes['rotateWebhook']>,
  ): Promise<Committed<ResponseOf<Routes['rotateWebhook']>>> {
    return this.webhooks.rotate(caller, id, body.graceMs);
  }

  @Serve(routes.testWebhook)
  test(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<Delivery> {
    return this.webhooks.test(caller, id);
  }

  @Serve(routes.resendDeliveries)
  resend(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Body() body: BodyOf<Routes['resendDeliveries']>,
  ): Promise<Committed<ResponseOf<Routes['resendDeliveries']>>> {
    return this.webhooks.resend(caller, id, body.deliveryId);
  }

  @Serve(routes.listDeliveries)
  deliveries(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Query() query: QueryOf<Routes['listDeliveries']>,
  ): Promise<Page<Delivery>> {
    return this.webhooks.deliveries(caller, id, query);
  }
}
